"""Each language's abbreviations, ordinal contexts and rule groups. The lists are model-written.

Abbreviations are listed without their final period and are separated by whitespace.
"""

from dataclasses import dataclass
from enum import Enum


class RuleGroup(Enum):
    """Rules that a model applies only if it lists them. Models store the values."""

    DIRECT_SPEECH = "direct_speech"
    EAST_ASIAN = "east_asian"
    FINAL_NUMBERS = "final_numbers"
    FRENCH_HYPHENS = "french_hyphens"
    NUMERIC_DATES = "numeric_dates"
    ORDINALS = "ordinals"
    PORTUGUESE_HYPHENS = "portuguese_hyphens"
    RUSSIAN_HYPHENS = "russian_hyphens"


@dataclass(frozen=True)
class LanguageProfile:
    """The built-in segmentation data of one language.

    Attributes:
        groups: The rule groups to enable.
        non_final: Abbreviations that never end a sentence. A lowercase entry also matches with
            an initial capital, and an inner period may be followed by a space.
        name_prefixes: Abbreviations that end no sentence before a capitalized content word.
            Matching is case-sensitive.
        abbreviations: Other abbreviations. They end no sentence before a number or lowercase.
        before_ordinals: Words after which a number with a period is an ordinal.
        after_ordinals: Capitalized words before which a number with a period is an ordinal.
    """

    groups: tuple[RuleGroup, ...] = (RuleGroup.DIRECT_SPEECH,)
    non_final: str = ""
    name_prefixes: str = ""
    abbreviations: str = ""
    before_ordinals: str = ""
    after_ordinals: str = ""


_CARDINAL_GROUPS = (RuleGroup.DIRECT_SPEECH, RuleGroup.FINAL_NUMBERS)
_ORDINAL_GROUPS = (RuleGroup.DIRECT_SPEECH, RuleGroup.ORDINALS, RuleGroup.NUMERIC_DATES)
_INTERNATIONAL = "Dr Mr Mrs Ms Prof St vs "

_EAST_ASIAN = LanguageProfile(
    (RuleGroup.EAST_ASIAN,), non_final=_INTERNATIONAL + "Mt", abbreviations="no vol p pp fig ver"
)
_PROFILES = {
    "da": LanguageProfile(
        _ORDINAL_GROUPS,
        non_final=_INTERNATIONAL
        + """adm bl.a ca cand.jur cand.mag cand.polit d.v.s dr dvs ekskl evt f.eks fhv fx frk hhv
        hr iflg ifm inkl jf jvf kgl mht pga prof Skt vedr""",
        name_prefixes="afd Chr dir fru Gl kbh mia mio Ndr pr Sdr stk",
        abbreviations="""alm ang apr aug bd dec dkr el etc feb fig gl jan jul jun kap kl kr m.fl
        m.m maks mdr min nov nr o.l okt osv pct pkt s sep sept tlf årg""",
    ),
    "de": LanguageProfile(
        _ORDINAL_GROUPS,
        non_final=_INTERNATIONAL
        + """abzgl allg bes bspw bzgl bzw ca d.h Dipl ehem eigtl einschl engl entspr ev evang
        evtl exkl Fa Fam Frl frz geb gegr gem gest ggf ggfs ggü griech hl Hr Hrn i.d.R inkl insb
        insbes ital kath lat lt Mag med o.g phil rd rer röm s.a sog stellv stv u.a u.U urspr v.a
        vgl z.B z.T z.Z zzgl zw""",
        name_prefixes="""Abb Abs Abt Bd Bez Co Fr Gebr Hrsg Ing Kap Kr max Md min mind Mill Mio Mrd
        nat Nr Pfd Pkt St Std Stk Tab Tel Tsd v""",
        abbreviations="""Anm Apr Art Aufl Aug Bsp Chr Dez etc f Feb ff Hbf Jan Jg Jh Jhd Jr Min n
        Nov Okt S Sek Sep Sept Str usf usw Vol Ziff""",
        before_ordinals="""am im vom zum zur beim ins ans der die das dem den des ein eine einem
        einen einer eines sein seine seinem seinen seiner seines ihr ihre ihrem ihren ihrer ihres
        mein meine meinem meinen meiner meines dein deine deinem deinen deiner unser unsere unserem
        unseren unserer unseres jede jedem jeden jeder jedes diesem diesen dieser dieses""",
        after_ordinals="""Januar Jänner Februar März April Mai Juni Juli August September Oktober
        November Dezember Jan Feb Apr Aug Sep Sept Okt Nov Dez Jahrhundert Jahrhunderts Jh
        Jahrtausend Jahrestag Geburtstag Lebensjahr Auflage Klasse Liga Bundesliga Etage Stock
        Spieltag Minute Platz Runde Weltkrieg Quartal Semester""",
    ),
    "es": LanguageProfile(
        _CARDINAL_GROUPS,
        non_final=_INTERNATIONAL
        + """Arq Av avda Bto cf cfr Cnel dña dr dra dras dres Excma Excmo Fr Gob Gral Ilma Ilmo Ing
        Lcda Lcdo Lda Ldo Lic Mons Mtra Mtro p.ej Pbro Pdte prof profa Pza Rvdo Sgto sr sra sras
        sres srta Sta Sto Tte v.gr""",
        name_prefixes="Cap Cía Col ctra D Dip Dir Dpto Ed ej Gdor Hnos Pdta Sen Univ EE",
        abbreviations="""a.C admón ago aprox apdo art arts cap caps cía d.C dcha depto dic dpto ed
        ene etc feb fig gral izq izqda máx mín nov núm núms oct p pág págs pp ptas sept sig tel tfno
        Ud Uds Vd Vds vol vols""",
    ),
    "fa": LanguageProfile(
        non_final=_INTERNATIONAL + "ا ب پ ت ج چ ح خ د ر س ش ص ع غ ف ک گ ل م ن ه ر.ک ن.ک",
        abbreviations="صص ق ق.م ه.ش ه.ق",
    ),
    "fr": LanguageProfile(
        (*_CARDINAL_GROUPS, RuleGroup.FRENCH_HYPHENS),
        non_final=_INTERNATIONAL + "apr cf Cdt Me Mgr Mlle Mlles MM Mme Mmes p.ex Pr Ste",
        name_prefixes="av Av bd Bd boul Ch coll dir éd Éd ex Fr M Ph resp Th trad Univ",
        abbreviations="""al app art avr cit chap déc dép env etc févr fig hab ibid janv juil max min
        nov oct op p pp réf sept suiv t tél vol""",
    ),
    "id": LanguageProfile(
        _CARDINAL_GROUPS,
        non_final=_INTERNATIONAL
        + """a.n Bpk Brigjen d.a dr Dra drg drh Drs Gg Hj Ir Irjen Jend Jl Jln Kab Kapt Kec Kel KH
        K.H Kol Letjen Letkol Mayjen mis Nn Ny Pdt prof Prov s.d Sdr Sdri Tn u.p Yth""",
        name_prefixes="CV Ds H Kp Moh Muh PT R Ust",
        abbreviations="dkk dll dsb dst hal hlm no Rp tel telp tgl thn tsb",
    ),
    "it": LanguageProfile(
        _CARDINAL_GROUPS,
        non_final=_INTERNATIONAL
        + """amm arch avv cav cfr comm dott dr egr Gent geom ing magg mons On p.es prof proff rag
        sig sigg Spett ten""",
        name_prefixes="c.so col dir ed es gen Gen on p.za S sen Sen SS Univ v",
        abbreviations="""a.C all art artt ca cap cit cod d.C d.lgs dic ecc etc feb fig lett max min
        n nn nov nr num ott p pag pagg par pp rif segg sett tab tel vol voll""",
    ),
    "ja": _EAST_ASIAN,
    "ko": LanguageProfile(
        (RuleGroup.DIRECT_SPEECH, RuleGroup.NUMERIC_DATES),
        non_final=_EAST_ASIAN.non_final,
        abbreviations=_EAST_ASIAN.abbreviations,
    ),
    "nl": LanguageProfile(
        _CARDINAL_GROUPS,
        non_final=_INTERNATIONAL
        + """bijv Burg bv ca d.m.v d.w.z dhr dr drs ds evt excl i.p.v i.s.m i.v.m incl ing ir jhr
        m.a.w m.b.t m.b.v m.n mej mevr mgr mr mw n.a.v nl o.a o.l.v o.m ong prof resp t.a.v t.o.v
        vgl zgn""",
        name_prefixes="afd Chr fa fam Gebr gem Joh mld mln prov red Th v",
        abbreviations="""a.s afb art aug blz d.d dec e.a e.d enz etc feb fig hfst jan jl max min
        n.Chr nov nr okt p pag sept tel v.Chr""",
    ),
    "no": LanguageProfile(
        _ORDINAL_GROUPS,
        non_final=_INTERNATIONAL
        + """adm bl.a ca d.v.s dr dvs ekskl ev evt f.eks f.o.m frk hhv hr iflg ifm iht inkl jf jfr
        kgl mht pga prof t.o.m vedr""",
        name_prefixes="avd Chr dir Joh mill mrd pr stk Th",
        abbreviations="""apr aug des e.l etc feb fig gt jan kap kl kr m.a m.fl m.m maks min mnd mv
        nov nr o.l okt osv pkt pst s sep sept tlf""",
    ),
    "pl": LanguageProfile(
        _ORDINAL_GROUPS,
        non_final=_INTERNATIONAL
        + """abp ang bł bp doc dr ds dyr gen hab inż kard kpt ks łac m.in mec mgr mjr niem np płk
        ppłk ppor prof pt red sierż śp św tj tzn tzw ul wg woj ww zob""",
        name_prefixes="al Al gm im min o ok os p pl Pl pos pow ur zm",
        abbreviations="""art br cz godz gr itd itp jw lit mld mln n.e nr p.n.e pkt poz proc r rozdz
        rys s sp str t tab tel tys ust w wyd zł""",
    ),
    "pt": LanguageProfile(
        (*_CARDINAL_GROUPS, RuleGroup.PORTUGUESE_HYPHENS),
        non_final=_INTERNATIONAL
        + """Arq av Cel cf Dep dr dra dras drs eng enga Exma Exmo Fr Gov Ilma Ilmo Maj Mons p.ex Pe
        Pres prof profa Rev Sgt sr sra sras srs srta Sta Sto Trav v.g""",
        name_prefixes="Al Cap Cia D Dir ed Ed ex Gen Min Pç R S Sen Ten Univ",
        abbreviations="""a.C abr ago apto aprox art arts cap cx d.C etc fev fig fl fls jan Jr
        Lda Ltda máx mín n nov núm obs p pág págs pp séc tel vol""",
    ),
    "ro": LanguageProfile(
        _CARDINAL_GROUPS,
        non_final=_INTERNATIONAL
        + """acad arh asist Av bd bdul cca cf conf dl dlui dna dnei dr dra ing jud lect lt mun prof
        sf Șos Şos str univ""",
        name_prefixes="Al col com ed Ed ex Gen Gh pr Pr Șt Şt Th",
        abbreviations="""alin ap aprox art aug bl cap d.Hr dec dvs et etc feb fig ian î.Hr lit max
        mil min mld nov nr oct p pag pct pp sc sec sept tel vol""",
    ),
    "ru": LanguageProfile(
        (*_CARDINAL_GROUPS, RuleGroup.RUSSIAN_HYPHENS),
        non_final=_INTERNATIONAL
        + """акад англ греч Дж доц зав и.о итал лат напр нем пос проф просп св свт ср т.е т.к т.н
        т.ч тов ул фр""",
        name_prefixes="""бул г ген гор дер зам Зам им м наб о оз пер пл пр р ред с см См ст ш""",
        abbreviations="""авг апр в вв вып гг гл д дек долл др изд кв кг км коп корп мин млн млрд н.э
        нояб обл ок окт оф п пп рис руб сент стр т т.д т.п табл тел тыс февр ч чел экз янв""",
    ),
    "sv": LanguageProfile(
        _CARDINAL_GROUPS,
        non_final=_INTERNATIONAL
        + """ang bl.a ca d.v.s doc dr dvs enl ev exkl f.d fr.o.m inkl jfr kungl p.g.a pga prof resp
        s.k t.ex t.o.m tf""",
        name_prefixes="avd dir milj st",
        abbreviations="""aug dec e.d e.Kr etc f.Kr feb fig jan kap kl kr m.fl m.m max min nov nr
        o.d o.s.v okt osv s sep sept sid tel uppl""",
    ),
    "tr": LanguageProfile(
        _ORDINAL_GROUPS,
        non_final=_INTERNATIONAL
        + """Alb Arş Av bkz Bnb Doç Dt Ecz Gnkur Hz Korg krş Müh Op Org Öğr örn Sn Tğm Tuğg Tümg
        Uzm Yrd Yzb""",
        name_prefixes="Apt Blv Bul Cad çev Gen Gör haz Ltd Mah Müd Sok Şti T.C Üniv",
        abbreviations="bk c İng M.Ö M.S no s sf tel vb vd yy",
        after_ordinals="""Dünya Lig Ordu Kolordu Tümen Dönem Sınıf Yüzyıl Madde Bölüm Cadde Sokak
        Uluslararası Ulusal Olağan Ağır Asliye Sulh Hukuk Ceza Cumhurbaşkanı Kat Yıl""",
    ),
    "yue": _EAST_ASIAN,
    "zh": _EAST_ASIAN,
    **dict.fromkeys(
        "bs cs et fi fo hr hu is lv sk sl sr".split(), LanguageProfile(_ORDINAL_GROUPS)
    ),
}


def get_language_profile(language: str | None) -> LanguageProfile:
    """Returns the profile for the code `language`, or the default profile if it has none."""
    return _PROFILES.get(language or "", LanguageProfile())
