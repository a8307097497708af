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
    ("NP", "Sindhupalchowk"): ["Sindhupalchok"],
    ("NP", "Kavrepalanchok"): ["Kavrepalanchowk", "Kavre"],
    ("NP", "Dhanusa"): ["Dhanusha"],
    ("NP", "Manag"): ["Manang"],
}

# Countries whose provinces in the older extract have been abolished.
REDRAWN = {"NP"}

# Districts in which GeoNames has no settlement, by country and province. Each position is that of the
# district's seat, from a model's own knowledge.
TOWNLESS_DISTRICTS: dict[tuple[str, str], dict[str, tuple[float, float]]] = {
    ("NP", "Koshi"): {
        "Khotang": (27.21, 86.79),
        "Okhaldhunga": (27.32, 86.50),
        "Panchthar": (27.15, 87.76),
        "Taplejung": (27.35, 87.67),
        "Terhathum": (27.13, 87.55),
    },
    ("NP", "Madhesh"): {"Bara": (27.03, 85.00)},
    ("NP", "Bagmati"): {
        "Dhading": (27.91, 84.90),
        "Nuwakot": (27.90, 85.15),
        "Rasuwa": (28.11, 85.30),
        "Sindhuli": (27.21, 85.91),
    },
    ("NP", "Gandaki"): {"Gorkha": (28.00, 84.63), "Nawalpur": (27.64, 84.12), "Tanahun": (27.98, 84.27)},
    ("NP", "Lumbini"): {
        "Arghakhanchi": (27.97, 83.13),
        "Gulmi": (28.07, 83.25),
        "Kapilvastu": (27.55, 83.05),
        "Parasi": (27.53, 83.67),
        "Rolpa": (28.30, 82.64),
        "Rukum East": (28.60, 82.63),
    },
    ("NP", "Karnali"): {
        "Dolpa": (28.93, 82.91),
        "Jajarkot": (28.70, 82.20),
        "Mugu": (29.55, 82.15),
        "Rukum West": (28.63, 82.48),
    },
    ("NP", "Sudurpashchim"): {"Baitadi": (29.56, 80.42), "Bajura": (29.45, 81.47)},
}

# How American newspapers shorten a state's name after a town's.
STATE_ABBREVIATIONS = {
    "AL": "Ala", "AZ": "Ariz", "AR": "Ark", "CA": "Calif", "CO": "Colo", "CT": "Conn", "FL": "Fla",
    "IL": "Ill", "IN": "Ind", "KS": "Kan", "MA": "Mass", "MI": "Mich", "MN": "Minn", "MS": "Miss",
    "MT": "Mont", "NE": "Neb", "NV": "Nev", "OK": "Okla", "OR": "Ore", "TN": "Tenn", "TX": "Tex",
    "WA": "Wash", "WI": "Wis", "WY": "Wyo",
}  # fmt: skip
