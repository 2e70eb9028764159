"""The words by which a name shows what it names. All are in lower case, without full stops."""

import zoneinfo
from functools import cache
from importlib import import_module

import pycountry

from dealgraph.ingest.identity.vocabulary import ABBREVIATIONS, COMMON_WORDS


def _words(text: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in text.split())


FORMS = _words(
    """inc incorporated corp corporation co company companies cos ltd limited llc lp llp plc ag gmbh kgaa sa sas sarl
    spa srl nv bv ab oy oyj asa a/s aps se pty pte pvt bhd berhad sdn kk cie jsc pjsc ojsc tbk nl cv sab ulc"""
)
# Last words that make a name a company's even without a legal form.
TRADES = _words(
    """group holdings holding industries enterprises airlines airways motors bancorp bancorporation bancshares
    bankshares bank securities systems technologies robotics pharmaceuticals pharma therapeutics biosciences
    laboratories labs partners associates brothers bros ventures semiconductor electronics networks stores breweries
    petroleum resources mines communications entertainment foods brands aerospace software instruments telecom
    platforms chemicals insurance savings financial capital logistics automotive biotech studios trust productions
    investments bancgroup railroad"""
)
# These do so only after a word that no dictionary has: `Arvo Energy`, but not `Solar Energy`.
SECTORS = _words(
    """energy medical media health healthcare motor steel mining power electric solar analytics dynamics devices
    semiconductors materials technology international solutions chemical aviation digital computer ai bio genomics
    diagnostics biologics pharmaceutical engineering manufacturing shipping mobility games security networks"""
)
# With one of these, a longer name is likely a subsidiary's.
UNITS = _words(
    """credit capital finance financial funding leasing acceptance mortgage insurance savings investors securities
    overseas international world trade acquisition"""
)
FIRM = r"(?:company|firm|\w*maker|manufacturer|retailer|supplier|start-?up|subsidiary|lender|insurer|airline)"
BANKS = _words("bank banque banco banca")
GENERIC = (
    COMMON_WORDS
    | TRADES
    | FORMS
    | frozenset(ABBREVIATIONS)
    | _words(
        """sons son telegraph telephone light loan investors banking railway railroad lines paper refining exploration
        publishing broadcasting cement rubber tire glass mills realty utilities computers casualty guaranty credit
        minerals metals shipping transport transportation banks publishers production producing telecommunications
        parts royalty partnership industry storage restaurants hotels drug drugs machine pipeline pipe line corporate
        division unit parent joint acquisition acquisitions mortgage income growth southwest southeast northwest
        northeast overseas reserve merchants farmers citizens peoples commerce trade iron coal copper"""
    )
)
# Words that make a name an institution's, or that of a place, a law, an index or an event, wherever they stand.
INSTITUTIONS = _words(
    """ministry department dept commission committee subcommittee court congress senate parliament council police
    government govt administration authority bureau agency office board assembly cabinet party army navy force forces
    university college school institute association assn federation confederation union unions workers teamsters
    organization organisation exchange chamber conference summit forum convention treaty agreement accord act bill law
    code program programme plan index average indexes indices club foundation society league church museum library
    embassy treasury reserve community nations tribunal inspectorate secretariat regulator directorate caucus coalition
    movement brotherhood guild republic kingdom county province district island islands river ocean sea bay valley
    street avenue airport prize award awards cup olympics festival war day round survey report chapter rule section
    series class corps center centre tower plaza"""
)
# Those of them that also begin or stand within many companies' names: Union Carbide, Office Depot, State Street.
WEAK_INSTITUTIONS = _words(
    """union office board force exchange reserve community republic island river ocean sea bay valley street avenue
    county day round series class plan code law bill act club summit forum college school church cup tower plaza index
    program center centre"""
)
NOT_COMPANIES = _words(
    """reuter reuters thomson_reuters ap afp upi associated_press the_associated_press bloomberg bloomberg_news xinhua
    tass kyodo jiji yonhap interfax dpa ansa efe opecna irna pti dow_jones_newswires pr_newswire prnewswire
    business_wire businesswire globe_newswire globenewswire marketwired accesswire agence_france_presse getty_images
    getty united_press_international press_association wall_street_journal financial_times fed federal_reserve fomc sec
    ftc fcc fda faa epa irs fbi cia nsa doj dot doe dod fdic fslic ferc nrc itc icc cftc occ ots cfpb finra nasd nhtsa
    ntsb nlrb osha nasa usda ccc eia iea iaea cdc nih nhs hud gao cbo omb cma fca fsa sfo sebi rbi ecb boe boj pboc snb
    rba imf oecd opec gatt wto who nato un eu ec eec efta asean apec unctad fao ilo bis ebrd eib ifc iadb adb ico icco
    miti uaw usw afl_cio iam tuc ig_metall nyse amex nasdaq lse tse tsx cme cbot cbt nymex comex lme liffe otc ftse dax
    nikkei dow_jones_industrial s&p_500 fortune_500 pentagon kremlin white_house house capitol_hill wall_street
    downing_street bundesbank bundestag riksbank norges_bank world_bank central_bank eximbank export_import_bank
    development_bank european_investment_bank bank_for_international_settlements international_monetary_fund
    international_finance commodity_credit federal_deposit_insurance federal_savings_and_loan_insurance
    pension_benefit_guaranty overseas_private_investment federal_home_loan_bank federal_home_loan_banks
    swiss_national_bank national_bank state_bank peoples_bank_of_china banque_de_france ceo cfo coo cto ipo gdp gnp cpi
    ppi eps ebitda etf esg r&d m&a ai it tv pc us usa uk hk uae ussr gmt est edt cet pst aaa aa bbb bb stg usd eur gbp
    jpy libor sdr ecu lng lpg cd cds lbo adr adrs reit esop covid internet republicans democrats labour conservatives
    hamas hezbollah taliban isis comecon eurostat gop god christmas easter note shr net revs qtr qtly avg oper year
    sales pay record div update monday tuesday wednesday thursday friday saturday sunday january february march april
    may june july august september october november december jan feb mar apr jun jul aug sep sept oct nov dec"""
)
PEOPLES = _words(
    """american british english scottish welsh irish french german dutch belgian swiss austrian italian spanish
    portuguese swedish danish norwegian finnish polish czech hungarian greek turkish russian soviet ukrainian european
    asian african arab israeli iranian iraqi saudi kuwaiti egyptian nigerian indian pakistani chinese japanese korean
    taiwanese thai malaysian indonesian philippine australian canadian mexican brazilian argentine chilean colombian
    venezuelan peruvian west_german south_korean south_african latin_american north_american western eastern"""
)
_PLACES = _words(
    """us uk america britain europe asia africa south_korea north_korea west_germany east_germany soviet_union holland
    taiwan iran syria vietnam venezuela bolivia tanzania ivory_coast latin_america north_america south_america
    middle_east gulf pacific atlantic silicon_valley washington beijing peking frankfurt geneva bonn munich hamburg
    milan delhi new_delhi mumbai bangalore shenzhen osaka ottawa montreal calgary boston houston dallas atlanta seattle
    miami san_francisco san_diego san_jose philadelphia pittsburgh cleveland minneapolis st_louis hongkong new_england
    midwest hollywood manhattan rotterdam canberra ankara tel_aviv abu_dhabi west east north south"""
)
# Capitalised only because a sentence begins, or in a headline.
SMALL_WORDS = _words(
    """a an the and or but of to in on at by for from with as into over under after before about against between among
    amid despite during since until while when where why how what which who whose that this these those it its he she
    they we you i his her their our my your is are was were be been has have had will would may might could should can
    does did do not no if so than then also both each some any other such more most many several although though
    however meanwhile earlier later yesterday today tomorrow last separately previously currently recently there here
    because whether like unlike via vs versus up down back out off still now only even yet thus instead following
    including according through within without upon once another neither either rival rivals shares subsidiary
    subsidiaries monday tuesday wednesday thursday friday saturday sunday"""
)
# What follows one of these is a person.
ROLES = _words(
    """mr mrs ms dr sir lord prof professor chairman chairwoman chair president vice chief executive officer ceo cfo
    coo director minister secretary governor gov senator sen rep representative judge justice mayor prime chancellor
    commissioner ambassador spokesman spokeswoman spokesperson analyst economist treasurer manager founder co-founder
    attorney undersecretary speaker vp"""
)
_HEADLINE_VERBS = """say see set buy sell get make take win cut raise lift hike plan file seek offer bid end form name
    report post announce complete acquire agree approve declare expect sign open close start begin launch introduce
    unveil issue extend increase lower reduce boost add drop fall rise gain lose sue settle deny reject accept
    receive award hold give pay split merge join enter expand resume suspend halt delay cancel withdraw redeem
    repurchase purchase elect appoint resign retire quit fire hire lay consider study review explore weigh eye mull
    talk discuss meet beat miss warn urge ask call want need face confirm comment decline reach renew revise amend
    adopt omit initiate restructure reorganize downgrade upgrade affirm rate list build develop produce supply invest
    spin divest shed slash jump soar surge plunge tumble slide slip climb rally recall probe fine back block clear
    sweeten terminate arrange place price register propose predict forecast project estimate show find keep leave
    move turn use try aim vote continue remain return match restate correct release test top team partner strike"""
HEADLINE_VERBS = frozenset(
    stem + end
    for verb in _HEADLINE_VERBS.split()
    for stem, end in (
        (verb[:-1], "ies") if verb[-1] == "y" and verb[-2] not in "aeu" else (verb, "es" if verb[-1] in "hs" else "s"),
        (verb.removesuffix("e"), "ed"),
        (verb.removesuffix("e"), "ing"),
    )
) - _words("holding partners building studies supplies") | _words("said sold bought won rose fell cut sees ups")
HEADLINE_STEMS = frozenset(_HEADLINE_VERBS.split())
HEADLINE_NOUNS = _words(
    """qtr qtly quarter quarterly net loss losses profit profits earnings results revenue revenues sales shr eps year
    yr half mths months dividend div payout stock share shareholders holders stake unit units subsidiary debt notes
    bonds debentures offering merger takeover deal talks bid offer contract order orders pact mln billion million dlrs
    dlr pct cts stg oper corrected update rpt exclusive breaking brief"""
)
UNINFORMATIVE = _words("said says say told mln dlr dlrs pct cts billion million percent reuter reuters inc corp ltd")


@cache
def countries() -> frozenset[str]:
    official = (getattr(country, "common_name", country.name) for country in pycountry.countries)
    return frozenset(name.split(",")[0].lower() for name in official) | _words("england korea russia turkey")


@cache
def places() -> frozenset[str]:
    states = (state.name for state in pycountry.subdivisions if state.country_code in ("US", "CA", "AU"))
    cities = (zone.rpartition("/")[2].replace("_", " ") for zone in zoneinfo.available_timezones() if "/" in zone)
    return frozenset(name.lower() for name in (*states, *cities)) | countries() | _PLACES | PEOPLES


@cache
def given_names() -> frozenset[str]:
    locales = ("en_US", "en_GB", "de_DE", "fr_FR", "es_ES")
    providers = (import_module(f"faker.providers.person.{locale}").Provider for locale in locales)
    return frozenset(name.lower() for provider in providers for name in provider.first_names) - GENERIC
