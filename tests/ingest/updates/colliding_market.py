"""Seeded rows of every kind of file, whose names, tickers, websites, ids, days and stories often coincide."""

import random

STEMS = ("Arvona", "Briolex", "Cadewick", "Dunmore", "Elanor", "Fernix", "Galeon", "Quorva", "Zentrix", "Tolvan")
SPELLINGS = (
    *("{}", "{}", "{}", "{} Inc", "{} GmbH", "{} Systems", "{} Systems Inc", "{} Holdings", "{} Mining", "AB {}"),
    *("{} Technology Licensing", "{} Orva", "{} Orva Group", "Old {}", "{}Orva"),
)
HEADERS = {
    "companies": "name,ticker,website,country,former_names,renamed,categories,status",
    "numbered": "name,id,region",
    "profiles": "permalink,name,homepage_url,country_code",
    "deals": "acquirer,target,date,price,currency,status",
    "exported": "acquirer_permalink,acquirer_name,company_permalink,company_name,acquired_at",
    "funding": "company,date,round,amount,currency,investors",
    "rounds": "company_permalink,company_name,funding_round_type,funded_at,raised_amount_usd",
    "accounts": "company,fiscal_year,revenue_musd,profit_musd",
    "patents": "id,assignees,date,codes",
    "parents": "company,parent,since",
    "mentions": "article_id,published,company,url",
    "news": "date,title,url",
}
HEADLINES = (
    "{} to acquire {} for $635 million",
    "{} makes $500 million offer for {}",
    "{}'s acquisition of {} collapses",
    "{} raises $25 million Series B led by {}",
    "{} said it will supply parts to {}",
)


class CollidingMarket:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def rows(self, kind, count):
        return [",".join(map(str, getattr(self, f"_{kind}")())) for _ in range(count)]

    def _pick(self, *choices):
        return self.random.choice(choices)

    def _name(self, stem=None):
        return self._pick(*SPELLINGS).format(stem or self._pick(*STEMS))

    def _two_names(self):
        return [self._name(stem) for stem in self.random.sample(STEMS, 2)]

    def _day(self):
        return f"{self._pick(2010, 2011, 2012)}-{self._pick('03-02', '03-04', '09-15')}"

    def _rarely(self, value):
        return value if self.random.random() < 0.2 else ""

    def _vendor_record(self, stem):
        return f"/{self._pick('company', 'organization')}/{stem.lower()}{self._pick('', '', '-2')}", self._name(stem)

    def _url(self):
        return self._pick("", f"https://news.example/{self.random.randrange(8)}")

    def _companies(self):
        stem = self._pick(*STEMS)
        ticker, website = self._pick("", stem[:3].upper()), self._pick("", f"{stem.lower()}.com", "orva.com")
        former = (self._rarely(self._name()), self._day())
        trade, status = self._pick("Robots", "Ore"), self._rarely("acquired")
        return self._name(stem), ticker, website, self._pick("", "US", "DE"), *former, trade, status

    def _numbered(self):
        number = self.random.randrange(len(STEMS))
        return self._name(self._rarely(self._pick(*STEMS)) or STEMS[number]), number, self._pick("CA", "NY", "")

    def _profiles(self):
        stem = self._pick(*STEMS)
        return *self._vendor_record(stem), self._pick("", f"http://{stem.lower()}.com"), self._pick("", "USA")

    def _deals(self):
        price = self._pick(("", ""), (2e6, "USD"), (9e8, "USD"), (7e8, "EUR"))
        buyer, target = self._two_names()
        status = self._pick("completed", "completed", "announced", "withdrawn")
        return self._rarely("Undisclosed Acquiror") or buyer, target, self._day(), *price, status

    def _exported(self):
        buyer, target = map(self._vendor_record, self.random.sample(STEMS, 2))
        return *buyer, *target, self._day()

    def _funding(self):
        investors = self._pick("", self._name(), "Fern Ventures|Gale Capital")
        return self._name(), self._day(), self._pick("seed", "series b"), self._pick("", 25e6, 3e6), "USD", investors

    def _rounds(self):
        return *self._vendor_record(self._pick(*STEMS)), "venture", self._day(), self._pick(25e6, 3e6)

    def _accounts(self):
        return self._name(), self._pick(2009, 2010, 2011), self._pick(1000, 1100), self._pick(5, 9)

    def _patents(self):
        return f"P{self.random.randrange(20)}", self._name(), self._day(), self._pick("B25J 9/16", "H01M 4/00")

    def _parents(self):
        return *self._two_names(), self._pick("", self._day())

    def _mentions(self):
        return self.random.randrange(6), self._day(), self._name(), self._url()

    def _news(self):
        return self._day(), self._pick(*HEADLINES).format(*self._two_names()), self._url()
