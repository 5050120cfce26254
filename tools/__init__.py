"""The commands. Installed, this package is called `vos_tools`."""
