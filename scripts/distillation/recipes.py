"""The settings and text of each bundled student, on top of the recipe of `train --teacher`."""

from typing import Any, NamedTuple

ENGLISH_TEACHER = "en-accurate"
TEACHER_SETTINGS = {
    "epochs": 5,
    "learning_rate": 0.001,
    "dropout": 0.2,
    "segmenter_epochs": 3,
    "segmenter_learning_rate": 0.0015,
}


class StudentRecipe(NamedTuple):
    """The language, config values and amount of text of one student."""

    language: str
    settings: dict[str, Any]
    shard_counts: dict[str, int]  # as `write_training_text` takes them


_SMALL = {
    "form_dim": 48,
    "tag_dim": 16,
    "character_dim": 24,
    "spelling_dim": 112,
    "shared_lstm_dims": (80, 80),
    "tagger_dim": 96,
    "parser_lstm_dims": (80,),
    "arc_dims": (64,),
    "label_dims": (96,),
    "head_selection_dim": 64,
    "segmenter_dim": 40,
    "segmenter_epochs": 4,
    "common_forms": 12_000,
    "dropout": 0.12,
    "learning_rate": 0.008,
    "batch_words": 700,
    "epochs": 12,
    "separate_features": True,
}
_ENGLISH = _SMALL | {
    "form_dim": 96,
    "spelling_dim": 112,
    "shared_lstm_dims": (128, 128),
    "tagger_dim": 128,
    "parser_lstm_dims": (128,),
    "segmenter_dim": 48,
    "segmenter_epochs": 5,
    "common_forms": 24_000,
    "separate_features": False,
    "dropout": 0.15,
    "learning_rate": 0.005,
    "batch_words": 1_000,
    "max_epoch_words": 800_000,
    "epochs": 28,
    "gold_phase": 0.04,
    "sure_probability": 0.0,
}
_FAST = _ENGLISH | {
    "tags": ("upos", "lemma"),
    "form_dim": 64,
    "character_dim": 16,
    "spelling_dim": 64,
    "shared_lstm_dims": (64,),
    "tagger_dim": 64,
    "parser_lstm_dims": (64,),
    "arc_dims": (48,),
    "label_dims": (64,),
    "head_selection_dim": 48,
    "segmenter_dim": 32,
    "segmenter_epochs": 3,
    "common_forms": 16_000,
    "dropout": 0.08,
    "learning_rate": 0.008,
    "epochs": 16,
}
# Forums are the nearest to the web text of the treebank.
_ENGLISH_TEXT = {"stackexchange-quantum": 1, "stackexchange": 6, "wiki": 4, "oanc": 1, "": 3}

# Where no space shows a word's end, the segmenter has more to learn.
_UNSPACED = _SMALL | {"segmenter_dim": 64, "segmenter_epochs": 6, "common_forms": 10_000}
# For rich morphology: wider, and it sees the text more often.
_WIDE = {
    "shared_lstm_dims": (104, 104),
    "parser_lstm_dims": (104,),
    "dropout": 0.18,
    "learning_rate": 0.006,
    "epochs": 36,
    "gold_phase": 0.03,
}
# With so little text, it needs nearly the dropout of a treebank, and moves for every sentence.
_RUSSIAN = _WIDE | {
    "common_forms": 11_000,
    "spelling_dim": 160,
    "dropout": 0.26,
    "word_dropout": 0.15,
    "rare_word_dropout": 0.5,
    "sure_probability": None,
    "epochs": 44,
}
_CHINESE = _UNSPACED | {"epochs": 28, "segmenter_epochs": 30, "gold_phase": 0.04}
# For languages with more gold data than plain text, which is mostly everyday sentences.
_MOSTLY_GOLD = _SMALL | {
    "dropout": 0.18,
    "word_dropout": 0.12,
    "rare_word_dropout": 0.45,
    "batch_words": 600,
    "max_epoch_words": 150_000,
    "segmenter_epochs": 3,
}
_EVERYDAY_TEXT = {"commonvoice": 1, "": 0}

STUDENTS = {
    "en": StudentRecipe("en", _ENGLISH, _ENGLISH_TEXT),
    "en-fast": StudentRecipe("en", _FAST, _ENGLISH_TEXT),
    **{lang: StudentRecipe(lang, _SMALL, {"": 2}) for lang in "de es fr it nl".split()},
    "pl": StudentRecipe("pl", _SMALL | _WIDE | {"epochs": 30}, {"": 4}),
    "ru": StudentRecipe("ru", _SMALL | _RUSSIAN, {"": 3}),
    # These two have much gold data, and so need less text.
    "pt": StudentRecipe("pt", _SMALL, {"": 1}),
    "ja": StudentRecipe("ja", _UNSPACED, {"": 1}),
    "zh": StudentRecipe("zh", _CHINESE, {"commonvoice": 1, "": 4}),
    **{lang: StudentRecipe(lang, _MOSTLY_GOLD, {"": 1}) for lang in ("da", "sv")},
    **{
        lang: StudentRecipe(lang, _MOSTLY_GOLD, _EVERYDAY_TEXT)
        for lang in "fa id ko no ro tr".split()
    },
}
