"""What words in company names mean. Legal forms come from cleanco, with the additions below."""

import re

# Spellings of one word, by the spelling that stands for them all. Patent offices use most of these.
_SPELLINGS = {
    "america": "amer american",
    "associates": "assoc assocs",
    "brothers": "bros",
    "chemical": "chem chemicals",
    "communications": "communication comms",
    "development": "dev",
    "electric": "elec",
    "engineering": "eng engrg",
    "enterprises": "enterprise entpr",
    "equipment": "equip",
    "financial": "finl",
    "first": "1st",
    "general": "gen genl",
    "group": "grp",
    "holdings": "holding hldgs hldg",
    "industries": "ind inds",
    "institute": "inst",
    "instruments": "instr instrument",
    "international": "int intl internatl internat",
    "laboratories": "lab labs laboratory",
    "management": "mgmt",
    "manufacturing": "mfg",
    "national": "natl nat",
    "pharmaceuticals": "pharmaceutical",
    "products": "prod prods",
    "research": "res",
    "saint": "st",
    "sciences": "science",
    "services": "svcs service",
    "systems": "sys system",
    "technologies": "tech technology",
    "university": "univ",
}
ABBREVIATIONS = {other: word for word, others in _SPELLINGS.items() for other in others.split()}

# Legal forms, in families. Two names with forms of different families are different legal persons:
# Merck & Co is not Merck KGaA. English forms are one family, since they also translate every other.
ENGLISH = "english"
_FAMILIES = {
    ENGLISH: "inc, incorporated, corp, corporation, co, company, companies, cos, llc, lp, llp, lllp, pllc, ltd, "
    "limited, limited liability company, limited partnership, kk, kabushiki kaisha, kabushikikaisha, "
    "kabushiki gaisha, pty, pte, pvt, pvt ltd, private limited, private ltd, ulc, publ",
    "plc": "plc, public limited company",
    "ag": "ag, aktiengesellschaft, se",
    "kgaa": "kgaa, kommanditgesellschaft auf aktien",
    "gmbh": "gmbh, mbh, gesmbh, kg, gesellschaft mit beschrankter haftung, kommanditgesellschaft",
    "sa": "sa, sas, sarl, societe anonyme, sociedad anonima, sa de cv, sab de cv, cie, sl",
    "spa": "spa, srl, societa per azioni",
    "nv": "nv, bv",
    "ab": "ab, aktiebolag, aktiebolaget",
    "oy": "oy, oyj",
    "as": "as, asa, aps",
    "jsc": "jsc, ojsc, pjsc, cjsc, oao, pao, zao, joint stock company, open joint stock company, "
    "public joint stock company, closed joint stock company",
}
# Where each family is at home. This settles which of two namesakes a company with no stated form is.
HOME_COUNTRIES = {
    ENGLISH: "USA CAN GBR IRL AUS NZL IND JPN KOR CHN TWN HKG SGP ISR",
    "plc": "GBR IRL",
    **dict.fromkeys(["ag", "kgaa", "gmbh"], "DEU AUT CHE"),
    "sa": "FRA ESP BEL CHE LUX PRT BRA MEX",
    "spa": "ITA",
    "nv": "NLD BEL",
    "ab": "SWE",
    "oy": "FIN",
    "as": "DNK NOR",
    "jsc": "RUS",
}
# Forms that are written before the name.
LEADING_FORMS = {"jsc", "ojsc", "pjsc", "cjsc", "oao", "pao", "zao", "ooo", "ооо", "оао", "пао", "llc", "srl"}
LEADING_FORMS |= {"kabushikikaisha", "aktiebolaget", "limitedliabilitycompany"}
LEADING_FORMS |= {f"{kind}jointstockcompany" for kind in ("", "open", "public", "closed")}
# cleanco also lists these, but in a name they are far more often words.
_NOT_FORMS = {
    "uk",
    "private",
    "unlimited",
    "coop",
    "ent",
    "etat",
    "amba",
    "vat",
    "dat",
    "sem",
    "sep",
    "sal",
    "ans",
    "sad",
}


def legal_forms() -> dict[str, str]:
    """Each form, with no spaces or stops, and its family."""
    from cleanco.termdata import terms_by_country, terms_by_type

    listed = (term for table in (terms_by_type, terms_by_country) for terms in table.values() for term in terms)
    bare = {re.sub(r"\W|^and ", "", term) for term in listed}
    forms = {form: form for form in bare if len(form) > 2 and form not in _NOT_FORMS}
    own = {form.replace(" ", ""): family for family, terms in _FAMILIES.items() for form in terms.split(",")}
    compounds = dict.fromkeys(["ptyltd", "pteltd", "plcltd"], ENGLISH) | dict.fromkeys(["gmbhcokg", "mbhcokg"], "gmbh")
    return forms | own | compounds


# Endings that never make another company: those of the subsidiaries that hold a group's patents, and `.com`.
SURE_ENDINGS = re.compile(
    r"( (global|technologies|ip|intellectual (property|properties)|patent))*"
    r" (licensing|intellectual (property|properties)|ip|patents?|technologies holdings|innovative properties)"
    r"( (holdings|management|i|ii|iii))*$| \.com$"
)
# These mostly mark a group's other entities, but `Delta Technologies` need not be Delta's.
GROUP_ENDINGS = re.compile(r"( (holdings|group|international|development|(global )?technologies))+$")

# Words that many unrelated companies share, so that having one in common says nothing.
COMMON_WORDS = frozenset(_SPELLINGS) | frozenset(
    """
    academy advanced advisors aero aerospace agency air aircraft airlines alliance allied alpha analytics and
    applied art asset association atlantic auto automation automotive aviation bancorp bank bay big bio blue brands
    business cable capital care center central centre city civil clean cloud college commercial community
    computer concepts consolidated construction consulting continental control controls creative data defence defense
    delta design devices digital direct drones dynamics east eastern education electronic electronics energy
    entertainment environmental equity europe express federal finance food foods for foundation fund games gas global
    gold great green health healthcare high home hospital imaging industrial information innovation innovations
    insurance integrated intelligent interactive internet investment investments land learning licensing life
    logistics machines marine market marketing materials media medical metal mining mobile motor motors mutual
    natural navy network networks new north northern of oil one online open optical pacific partners patent payments
    people petroleum pharma power precision premier prime properties property public real red resources retail
    robotics safety security semiconductor smart social software solar solutions south southern space sports standard
    star state states steel studio studios sun supply telecom therapeutics toy toys trading trust union united
    universal us usa venture ventures video vision water web west western wireless works world worldwide
    """.split()  # noqa: SIM905
)

_INSTITUTION = re.compile(
    r"(?i)\b(ministry|department|commission|committee|court|congress|senate|parliament|council|police|government|"
    r"administration|authority|bureau|federal reserve|central bank|united nations|united states|european union|"
    r"white house|stock exchange|party|army|navy|university|association|reuters|associated press)\b"
)


def is_institution(name: str) -> bool:
    """Whether a tagged organisation is an arm of a state, a market or a news wire, and so no company."""
    return bool(_INSTITUTION.search(name))
