"""The wording of the generated demo reviews. A {slot} stands for any one of its choices."""

SLOTS = {
    name: tuple(choices.split("|"))
    for name, choices in {
        "day": "Monday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday",
        "month": "January|February|March|April|May|June|July|August|September|October|November|December",
        "city": "Lisbon|Oslo|Turin|Ghent|Leeds|Porto|Krakow|Lyon|Seville|Vienna|Dublin|Prague|Bergen|Malaga|Basel",
        "person": "sister|brother|partner|mother|father|colleague|cousin|friend|daughter|son|aunt|neighbour",
        "number": "two|three|four|five|six|seven|eight|nine",
        "minutes": "five|ten|twelve|fifteen|twenty|thirty|forty|fifty",
        "floor": "first|second|third|fourth|fifth|sixth|top|ground",
        "event": "wedding|conference|concert|reunion|marathon|workshop|festival|graduation|match|birthday",
        "place": "station|harbour|museum|cathedral|market|river|university|stadium|library|theatre|castle|park",
        "vehicle": "train|bus|taxi|ferry|tram|car|coach|bike",
        "time": "morning|afternoon|evening|night",
        "thing": "kettle|desk|wardrobe|safe|fridge|mirror|sofa|lamp|radio|bookshelf",
        "shop": "bakery|pharmacy|bank|florist|bookshop|supermarket|launderette|newsagent",
        "colour": "blue|green|grey|white|yellow|red|brown|cream",
        "meal": "lunch|dinner|coffee|tea|supper|drinks",
        "bag": "suitcases|backpacks|coats|umbrellas|boots|laptops",
        "weather": "rained|snowed|drizzled|hailed",
    }.items()
}

OPENINGS = (
    "We stayed here for {number} nights in {month}.",
    "My {person} and I visited {city} last {month}.",
    "I came to {city} for a {event}.",
    "This was our base during the {month} {event}.",
    "We checked in on a {day} {time}.",
    "Work brought me to {city} in {month}.",
    "My {person} picked this hotel near the {place}.",
    "A {event} kept us in town until {day}.",
    "We stopped here between {city} and the coast.",
    "I booked {number} nights for my {person}.",
    "Our group of {number} arrived by {vehicle}.",
    "After {number} days in {city} we moved here.",
    "I needed a room close to the {place}.",
    "We spent a {month} weekend in {city}.",
)

# Facts that take no side. They average seven words, as the sign-off has, so signed reviews are no longer.
FACTS = (
    "Our room was on the {floor} floor.",
    "The {place} is {minutes} minutes away.",
    "There is a {shop} across the street.",
    "We left by {vehicle} on {day} {time}.",
    "It {weather} for most of {day}.",
    "A {thing} stood beside the {colour} door.",
    "We had {meal} near the {place} twice.",
    "Our window looked towards the old {place}.",
    "Reception kept our {bag} until the {time}.",
    "The building has {number} floors, painted {colour}.",
    "My {person} joined us on {day}.",
    "Every {time} we walked to the {place}.",
    "Each room comes with a {colour} {thing}.",
    "I reserved about {number} weeks ahead, in {month}.",
    "The {vehicle} ride took {minutes} minutes.",
    "Most other guests were attending a {event}.",
    "They serve {meal} on the {floor} floor.",
    "We paid by card on {day} {time}.",
    "A day trip to {city} takes {number} hours.",
    "The entrance is behind a small {shop}.",
    "I met my {person} downstairs for {meal}.",
    "Parking is underground, next to the {shop}.",
    "We brought {number} {bag} between us.",
    "The curtains were {colour}, like the {thing}.",
    "Our next stop was {city}, reached by {vehicle}.",
    "Checkout is at {number} on a {day}.",
    "The house used to be a {shop}.",
    "My {person} took the room with the {thing}.",
    "Maps of {city} lie beside the {thing}.",
    "We were out from {number} each {time}.",
    "A {event} was being held at the {place}.",
    "The terrace opens again in {month}.",
)

LEAD_INS = ("", "", "", "Honestly,", "I thought", "To my mind", "I must say", "For us", "Overall", "In short,")

# Whatever follows comes as (negative, positive), of equal length in words, so that only the wording tells them apart.
ADVERBS = (
    ("terribly", "awfully", "horribly", "painfully", "disappointingly", "shockingly"),
    ("wonderfully", "beautifully", "perfectly", "pleasantly", "delightfully", "impressively"),
)

ASPECTS = {
    "the staff were": ("rude unhelpful careless cold dismissive", "kind helpful attentive warm welcoming"),
    "the room was": ("dirty cramped gloomy shabby noisy", "clean spacious bright stylish quiet"),
    "the breakfast was": ("stale bland greasy meagre soggy", "fresh tasty varied generous rich"),
    "the bed was": ("lumpy creaky stained saggy uncomfortable", "soft cosy snug restful comfortable"),
    "the bathroom was": ("filthy mouldy smelly dated dirty", "spotless modern airy roomy clean"),
    "the service was": ("slow sloppy chaotic rude unreliable", "quick polite smooth kind reliable"),
    "the neighbourhood felt": ("unsafe noisy grim dreary neglected", "secure quiet pretty lively charming"),
    "the restaurant was": ("overpriced crowded dull stuffy bland", "affordable relaxed elegant cosy tasty"),
}

VERDICTS = (
    ("we", "will never stay again", "would gladly come back"),
    ("the stay was", "a complete waste of money", "a real bargain worth having"),
    ("the manager", "ignored our repeated complaints", "exceeded our highest hopes"),
    ("the hotel", "ruined our whole trip", "brightened our whole trip"),
    ("we", "slept badly and woke exhausted", "slept soundly and woke refreshed"),
    ("this is", "the worst choice around", "the finest choice around"),
    ("we", "hated every miserable minute", "loved every happy minute"),
    ("it is", "best avoided entirely", "highly recommended indeed"),
)

# None of its words occurs anywhere else.
SIGN_OFF = "Sent via TripNotes app so excuse typos."
