"""What none of the packages says. Divisions are named as they are in the table."""

ARMM = "Autonomous Region in Muslim Mindanao"

# A region's country and names, and its provinces.
REGIONS: dict[tuple[str, str], list[str]] = {
    (country, names): provinces.split(", ")
    for country, names, provinces in [
        (
            "PH",
            "Luzon",
            "Ilocos, Cagayan Valley, Cordillera, Central Luzon, Metro Manila, Calabarzon, Mimaropa, Bicol",
        ),
        ("PH", "Visayas, Kabisayaan", "Western Visayas, Central Visayas, Eastern Visayas"),
        (
            "PH",
            "Mindanao",
            f"Zamboanga Peninsula, Northern Mindanao, Davao, Soccsksargen, Caraga, {ARMM}",
        ),
        (
            "ID",
            "Java, Jawa",
            "Banten, Jakarta Raya, West Java, Central Java, Daerah Istimewa Yogyakarta, East Java",
        ),
        ("JP", "Tohoku", "Aomori, Iwate, Miyagi, Akita, Yamagata, Fukushima"),
        ("JP", "Kanto", "Ibaraki, Tochigi, Gunma, Saitama, Chiba, Tokyo, Kanagawa"),
        ("JP", "Kansai", "Mie, Shiga, Kyoto, Osaka, Hyogo, Nara, Wakayama"),
        ("US", "New England", "Maine, New Hampshire, Vermont, Massachusetts, Rhode Island, Connecticut"),
        ("US", "Pacific Northwest", "Oregon, Washington, Idaho"),
    ]
}

# Other names of a division.
OTHER_NAMES: dict[tuple[str, str], list[str]] = {
    ("PH", "Metro Manila"): [
        "NCR",
        "National Capital Region",
        "Kalakhang Maynila",
        "Metropolitan Manila",
        "Greater Manila",
    ],
    ("PH", ARMM): ["ARMM", "BARMM", "Bangsamoro"],
    ("PH", "Davao de Oro"): ["Compostela Valley", "ComVal"],
    ("PH", "Cotabato"): ["North Cotabato"],
    ("PH", "Samar"): ["Western Samar"],
    ("PH", "Eastern Samar"): ["East Samar"],
    ("PH", "Occidental Mindoro"): ["Mindoro Occidental"],
    ("PH", "Oriental Mindoro"): ["Mindoro Oriental"],
    ("PH", "Dinagat Islands"): ["Dinagat"],
    ("GT", "Suchitepeque"): ["Suchitepéquez"],
    ("HT", "Grandans"): ["Grand'Anse", "Grande Anse"],
}

# How American newspapers shorten a state's name after a town's.
STATE_ABBREVIATIONS = {
    "AL": "Ala", "AZ": "Ariz", "AR": "Ark", "CA": "Calif", "CO": "Colo", "CT": "Conn", "FL": "Fla",
    "IL": "Ill", "IN": "Ind", "KS": "Kan", "MA": "Mass", "MI": "Mich", "MN": "Minn", "MS": "Miss",
    "MT": "Mont", "NE": "Neb", "NV": "Nev", "OK": "Okla", "OR": "Ore", "TN": "Tenn", "TX": "Tex",
    "WA": "Wash", "WI": "Wis", "WY": "Wyo",
}  # fmt: skip
