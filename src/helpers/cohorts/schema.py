"""What a cohort file may say. docs/own-cohort.md describes each key."""

import codecs
from collections.abc import Hashable
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from helpers.cohorts.layers import Scale, Stored
from helpers.errors import InputError, suggest
from helpers.formats.files import ENCODING, check_file, check_limit, open_lines

#: Raised only by a change that would make an older file mean something else.
VERSION = 1
MAX_BYTES = 10**6
ISO_DATES = "ISO8601"

Unit = Literal["days", "weeks", "months", "years"]
ColumnType = Literal["number", "integer", "text", "date", "yes_no"]
LayerFormat = Literal[
    "matrix",
    "cbioportal",
    "geo",
    "gdc_star",
    "featurecounts",
    "htseq",
    "dexseq",
    "maf",
    "xena_mutations",
    "annovar",
    "star_fusion",
    "segments",
    "vcf",
]

_NOTHING = ("", "null", "~")

#: A list, which may be written as its only item.
Words = Annotated[tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
#: Level → the values that it gathers; a plain list gathers nothing.
Groups = Annotated[
    dict[str, Words],
    BeforeValidator(lambda v: {str(level): [] for level in v} if isinstance(v, list) else v),
]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, str) and "file" in cls.model_fields:
            return {"file": given}
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                raise ValueError(f"there is no key {key!r}. {suggest(key, cls.model_fields)}")
        return {key: value for key, value in given.items() if value not in _NOTHING}


class FileSection(Section):
    file: str
    sheet: str | None = None
    encoding: str = ENCODING
    decimal: Literal[".", ","] | None = None
    missing: Words = ()

    @model_validator(mode="after")
    def _known_encoding(self) -> Self:
        try:
            b" ".decode(codecs.lookup(self.encoding).name, "ignore")
        except LookupError:
            raise ValueError(f"{self.encoding!r} is no encoding. Try 'cp1252'.") from None
        return self

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that `read_table` and `read_matrix` share."""
        return self.model_dump(include={"sheet", "encoding", "decimal", "missing"})


class ClinicalSection(FileSection):
    format: Literal["table", "cbioportal", "geo"] = "table"
    id: str | None = None


class TableSection(FileSection):
    id: str | None = None
    types: dict[str, ColumnType] = {}
    levels: dict[str, Groups] = {}


class SamplesSection(FileSection):
    """Which patient each sample came from. Without `file`, the clinical table says."""

    file: str = ""
    sample: str
    patient: str | None = None
    type: str | None = None

    @model_validator(mode="after")
    def _has_patient(self) -> Self:
        if self.file and not self.patient:
            raise ValueError("a table of samples needs `patient`, the column of patient ids.")
        return self


class OutcomeSection(Section):
    type: Literal["binary", "classes", "survival", "competing_risks"]
    name: str | None = None
    column: str | None = None
    positive: Words = ()
    negative: Words = ()
    classes: Groups = {}
    time: str | None = None
    unit: Unit | None = None
    event: str | None = None
    event_value: Words = ()
    censored_value: Words = ()
    causes: Groups = {}

    @model_validator(mode="after")
    def _keys_suit_type(self) -> Self:
        needed, optional = _OUTCOME_KEYS[self.type]
        for key in needed:
            if not getattr(self, key):
                raise ValueError(f"a {self.type} outcome needs the key {key!r}.")
        for key in sorted(self.model_fields_set - {"type", "name", *needed, *optional}):
            hint = suggest(key, [*needed, *optional])
            raise ValueError(f"a {self.type} outcome has no key {key!r}. {hint}")
        return self


_OUTCOME_KEYS = {
    "binary": (["column"], ["positive", "negative"]),
    "classes": (["column"], ["classes"]),
    "survival": (["time", "unit", "event"], ["event_value", "censored_value"]),
    "competing_risks": (["time", "unit", "event", "causes", "censored_value"], []),
}

_KEYS_OF_FORMATS = {
    "profile": ["cbioportal"],
    "genes": ["segments"],
    "column": ["gdc_star"],
    "features_in": ["matrix"],
    "assayed": ["maf", "xena_mutations", "annovar", "star_fusion"],
}


class LayerSection(FileSection):
    file: str = ""
    #: Columns of the clinical table, in place of a file.
    columns: Words = ()
    format: LayerFormat = "matrix"
    scale: Scale | None = None
    stored_as: Stored | None = None
    features_in: Literal["rows", "columns"] | None = None
    annotations: TableSection | None = None
    samples: SamplesSection | None = None
    assayed: FileSection | None = None
    profile: str | None = None
    genes: str | None = None
    column: str | None = None

    @model_validator(mode="after")
    def _keys_suit_format(self) -> Self:
        if bool(self.file) == bool(self.columns):
            raise ValueError("a layer needs either `file` or `columns`.")
        for key, formats in _KEYS_OF_FORMATS.items():
            if getattr(self, key) and self.format not in formats:
                raise ValueError(f"{key!r} goes with the format {' or '.join(formats)}.")
        for key in ("profile", "genes"):
            if self.format in _KEYS_OF_FORMATS[key] and not getattr(self, key):
                raise ValueError(f"the format {self.format} needs the key {key!r}.")
        if self.scale is None and (self.column or self.format in ("matrix", "cbioportal", "geo")):
            raise ValueError(f"the layer needs its `scale`. {suggest('', get_args(Scale))}")
        return self


class CohortSection(Section):
    name: str | None = None
    source: str | None = None
    clinical: ClinicalSection
    include: dict[str, Words] = {}
    outcome: OutcomeSection
    roles: dict[
        str, Annotated[str | None, BeforeValidator(lambda v: None if v in _NOTHING else v)]
    ] = {}
    batch: str | None = None
    site: str | None = None
    date: str | None = None
    date_format: str = ISO_DATES
    types: dict[str, ColumnType] = {}
    levels: dict[str, Groups] = {}
    drop: Words = ()
    allow: Words = ()
    samples: SamplesSection | None = None
    sample_types: Words = ()
    layers: dict[str, LayerSection] = {}
    tables: dict[str, TableSection] = {}


class CohortFile(CohortSection):
    version: int
    #: Has every figure, table and model say so.
    simulated: bool = False
    validation: dict[str, CohortSection] = {}


class _Loader(yaml.BaseLoader):
    """Every value is text, so that `yes`, `007` and `1:DECEASED` stay as they were typed."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        keys = [key.value for key, _ in node.value]
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(keys):
            repeated = next(key for key in keys if keys.count(key) > 1)
            raise yaml.MarkedYAMLError(None, None, f"{repeated!r} is given twice", node.start_mark)
        return mapping


def load_cohort_file(path: Path) -> CohortFile:
    """Parse and check a cohort file, filling in what its validation cohorts leave unsaid."""
    check_file(path)
    check_limit(path, path.stat().st_size, MAX_BYTES, "bytes for a cohort file")
    with open_lines(path) as lines:
        text = "\n".join(lines)
    try:
        given = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"{path}, line {line}: {error.problem}. Indent with spaces, and put single quotes "
            "around a value that holds a colon or starts with a sign."
        ) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not a cohort file, which is YAML text.") from error
    if not isinstance(given, dict):
        raise InputError(f"{path} is not a cohort file. One starts with `version: {VERSION}`.")
    if given.get("version") != str(VERSION):
        found = f"is of version {given['version']!r}" if "version" in given else "has no version"
        raise InputError(f"{path} {found}. This release reads files that say `version: {VERSION}`.")
    if isinstance(others := given.get("validation"), dict):
        given["validation"] = {name: _inherit(given, own) for name, own in others.items()}
    try:
        return CohortFile.model_validate(given)
    except ValidationError as error:
        raise InputError(f"{path}: {_in_words(error)}") from error


_NOT_INHERITED = ("version", "simulated", "name", "source", "include", "tables", "validation")


def _inherit(development: dict[str, Any], own: Any) -> Any:
    if not isinstance(own, dict):
        return own
    merged = {key: value for key, value in development.items() if key not in _NOT_INHERITED} | own
    for key in own.keys() & {"outcome", "roles", "types", "levels"}:
        theirs, ours = development.get(key), own[key]
        if isinstance(theirs, dict) and isinstance(ours, dict):
            # An outcome that states its type is complete in itself.
            merged[key] = ours if key == "outcome" and "type" in ours else theirs | ours
    return merged


def _in_words(error: ValidationError) -> str:
    first = error.errors()[0]
    place = [str(part) for part in first["loc"]]
    context = first.get("ctx", {})
    if first["type"] == "missing":
        problem = f"the key {place.pop()!r} is missing."
    elif first["type"] == "value_error":
        problem = str(context["error"])
    elif first["type"] == "literal_error":
        choices = context["expected"].split("'")[1::2]
        problem = f"{first['input']!r:.60} is not known. {suggest(str(first['input']), choices)}"
    else:
        wanted = {
            "string_type": "one value",
            "tuple_type": "a value or a list",
            "bool_parsing": "true or false",
        }
        problem = f"expected {wanted.get(first['type'], '`key: value` lines')}, "
        problem += f"not {first['input']!r:.60}."
    return f"under {'.'.join(place)!r}, {problem}" if place else problem
