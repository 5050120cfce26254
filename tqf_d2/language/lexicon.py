"""What the rules know about English words. Verbs are listed by their base form."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = _words("a an the this these those its his her their our my your some both each every")
POSSESSIVES = _words("its his her their")
CONJUNCTIONS = _words(
    """and or but yet then while when whilst that which who whom whose where because if so than
    neither nor either & though although until"""
)
AUXILIARIES = _words(
    """is are was were be been being am has have had having do does did will would can could may
    might 's 're"""
)
SUBJECT_PRONOUNS = _words("he she they i we you")
PREPOSITIONS = _words(
    """about above across after against along alongside amid amidst among amongst around as at atop
    before behind below beneath beside besides between beyond by down during for from in inside into
    near of off on onto out outside over past through throughout to toward towards under underneath
    up upon with within without next"""
)
LOCATING_PREPOSITIONS = _words(
    "above behind below beneath beside between inside near next of on outside under underneath"
)
PARTICLES = _words("about across along around by down off out over past through up")
NEGATIONS = _words("not n't never no without")
RELATIVE_PLACES = _words("close closer closest nearest adjacent opposite farthest furthest")
PLACE_ADVERBS = _words("together apart nearby far there alongside")
CLAUSE_OPENERS = _words("after before as")
RANKS = _words("first second third fourth fifth last final lead leading")

SIDES = _words("left right")
ROTATIONS = _words("clockwise counterclockwise anticlockwise counter-clockwise anti-clockwise")
DIRECTIONS = (
    SIDES
    | ROTATIONS
    | _words(
        """leftward leftwards rightward rightwards upward upwards downward downwards forward
        forwards backward backwards back forth away ahead sideways straight aside upstairs
        downstairs uphill downhill inward inwards outward outwards"""
    )
)
# Places in the picture or on a path, as opposed to things in the scene.
FRAME_PLACES = SIDES | _words(
    "side sides corner front back middle centre center top bottom end rear edge distance behind"
)
# An object or complement that only says more about the subject's own movement.
PATH_NOUNS = _words(
    """direction directions position positions place spot spots location locations circle circles
    loop loops arc motion motions movement movements turn turns u-turn step steps speed pace course
    journey way path route stillness posture pose state process moment moments rest time while bit
    little somersault lap laps anything nothing all size itself himself herself themselves fun play
    playtime us viewer viewers"""
)
# These say when or how, and go with whatever they qualify.
CIRCUMSTANCES = _words("beginning start outset first last manner fashion")
CONTESTS = _words(
    """fight battle combat brawl conflict competition contest race tussle scuffle struggle quarrel
    altercation bullfight confrontation clash duel interaction game match"""
)
BODY_PARTS = _words(
    """head heads tail tails wing wings leg legs foot feet arm arms hand hands neck necks body
    bodies back belly trunk mouth ear ears paw paws hair face eyes gaze attention knees stomach"""
)
CLOTHES = _words(
    """clothes clothing shirt t-shirt tshirt top jacket coat dress skirt suit hat cap helmet shorts
    pants trousers jeans sleeves uniform vest sweater hoodie glasses shoes jersey outfit attire"""
)
COLOURS = _words(
    "black white grey gray red green blue yellow orange purple pink brown golden silver dark light"
)
# Adjectives that describe movement or its absence rather than looks.
MOTION_ADJECTIVES = _words(
    """still stationary motionless unmoving immobile static idle parked stopped fast slow active
    moving unmoved mobile seated upright flat"""
)
NOUNS_IN_ING = _words(
    """thing something anything nothing everything king ring wing string spring ceiling building
    clothing railing morning evening beginning duckling sibling offspring pudding painting"""
)
LOOK_VERBS = _words("wear dress adorn possess sport showcase colour color stripe spot")
PLACING_VERBS = _words("locate situate position station place wedge squeeze sandwich")
# These involve somebody else even with no object.
INTERACTION_VERBS = _words(
    """fight battle quarrel wrestle chase follow lead compete collide attack headbutt hug kiss meet
    join vie tussle interact overtake trail duel grapple clash engage participate use"""
)
# A preposition gives these an object: "stepping on a bird", "picking up a bowl".
CONTACT_VERBS = _words("pick step tread get check feed munch chew nibble peck butt look gaze")
# Used to recognise verbs that the tagger takes for nouns, as in "the bear walks left".
MOTION_VERBS = _words(
    """move go walk run jump hop leap fly swim crawl climb turn spin rotate circle roll slide drift
    fall drop rise sink stand sit lie stay stop rest head travel ride drive dance bounce swing wave
    grow shrink expand come leave enter exit approach eat drink graze play look face step race"""
)
