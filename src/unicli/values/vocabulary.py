"""Words that the authors of APIs and pages share. They tip a balance; none decides a match alone."""


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(",")]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: Spellings of one word. The first stands for the rest.
SPELLING = {
    word: group[0]
    for group in _groups("""
        url uri href, description desc descr, quantity qty, amount amt, number num nr nb, count cnt,
        latitude lat, longitude lon lng long, image img, message msg, address addr, average avg mean,
        timestamp ts, date dt, minimum min, maximum max, organization organisation org,
        phone tel telephone, percent pct percentage, previous prev, postal zip postcode zipcode postalcode,
        email mail, color colour, favorite favourite fav, create created creation,
        update updated modified modification edited changed, publish published publication pub,
        expire expires expired expiry expiration, start started begin, end ended finish finished,
        ms millis millisecond msec, second sec, cent minor, version ver, language lang, thumbnail thumb,
        introduction intro, failed fail failure, passed pass, reference ref, currency ccy
    """)
    for word in group
}

#: The words before a `|` name one and the same thing. Those after it only may.
_SYNONYMS = """
    title headline heading | name label subject caption, author byline creator writer | owner user by poster,
    description summary abstract excerpt intro | introduction blurb snippet bio about overview,
    url link href | permalink website homepage, price cost amount |, keyword tag topic | label category,
    image img picture photo thumbnail thumb | avatar icon cover, date time published | timestamp,
    body text content message, id key uid uuid guid pk, login username handle nickname,
    score point vote rating, count total number quantity, quantity amount size,
    type kind category class, status state phase stage,
    create publish posted added, city town locality,
    region state province, company organization employer, comment reply, like favorite star, enabled active,
    duration length elapsed, start from since, end to until,
    location position coordinate geo, first given, last family, rank position place,
    code slug reference, hash checksum digest sha, language locale, brand maker manufacturer vendor,
    deadline due expire, public visible, price rate, side direction, source origin, view hit visit,
    follower subscriber, version release revision, phone mobile, street address, file path
"""
SYNONYMS = _groups(_SYNONYMS.replace("|", ""))
EXACT_SYNONYMS = [group[: group.index("|")] for group in _groups(_SYNONYMS) if "|" in group]

_CURRENCIES = "usd eur gbp jpy cny inr cad aud chf"
CURRENCIES = _words(_CURRENCIES)

#: The parts that people play. One is never another.
_ROLES = "author seller buyer reviewer assignee editor publisher manager customer sender recipient translator"
ROLES = _words(_ROLES)

#: Words of one group tell fields apart: `min_price` is not `max_price`.
CONTRASTS = _groups(f"""
    minimum maximum average median, first last middle, create update expire deleted closed,
    publish update expire, start end, buy sell, high low, open close, latitude longitude,
    width height, in out, input output, from to, source target destination, previous next current,
    up down, upload download, sent received, read write, net gross, small medium large,
    free used total, x y z, like dislike, day week month year hour, public private,
    country county city, billing shipping, {_CURRENCIES}, {_ROLES}
""")

#: Whole words: none is taken for an abbreviation or a compound.
KNOWN = frozenset(SPELLING.values()).union(*SYNONYMS, *CONTRASTS)

#: One of these on one side only makes it another field: `price` is not `original_price`.
QUALIFIERS = _words("""
    previous old original former next minimum maximum average parent sub alt alternate secondary related
    estimated delta change diff percent not un non
""")

#: A field named so shows what another used to hold, so the remembered values are no proof of it.
FORMER = _words("old was previous prev former original before compare rrp msrp strike strikethrough")

#: How a record has turned out. A class that says so is on some rows only, though today it may be on all.
OUTCOMES = _words("""
    pass passed fail failed failure success ok error danger warning skip skipped pending high medium low
    covered uncovered closed resolved unread published draft featured sold
""")

#: Sums that stand beside a price, and look like one.
CHARGES = _words("shipping delivery postage freight tax vat fee deposit discount saving save installment")

#: What an author or an owner did.
MAKING = _words("create publish posted added written authored submitted uploaded opened made owned")

#: Words that leave the meaning of the next one as it is: `name` may become `display_name`.
NEUTRAL = _words("full display current main primary default canonical unique web html public plain")

#: Records that are often embedded in others.
PARTIES = _words("author user owner creator parent category company organization seller customer group")

UNITS = _words("""
    ms second minute hour day cent mm cm km mi mile meter metre ft inch g kg lb oz byte kb mb gb c f k celsius
    fahrenheit kelvin mph kph kmh knot hpa kw kwh
""")

#: Words that say next to nothing, and objects that only wrap.
FILLER = _words("""
    a an the of at on is has was for per str string raw value val data info detail attribute attr field
    property prop node item record result response payload meta metadata stat statistic metric utc iso unix
    epoch list
""")

#: Words that name a sort of value. They need a second word, or a parent, to say whose.
GENERIC = _words("""
    id uid uuid guid name url count number total code type date time timestamp text key label title status
""")

#: Words for what any record has of its own.
UNIVERSAL = GENERIC | _words("state create update description body language")

#: The member of an object that stands for it.
PRINCIPAL = _words(
    "value text name label title login username rendered display content amount count total url"
)

#: Lists that stand beside the main one.
ASIDES = _words("""
    ad advert advertisement sponsored promoted promo promotion banner related similar recommended
    recommendation suggested suggestion trending featured popular error warning included facet filter
    breadcrumb sidebar upsell also viewed
""")
