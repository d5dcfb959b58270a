"""What the names in a path say of the environment that it is for."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from reslint.read.root import RootFolder

#: Each child of such a folder is an environment, whatever it is called.
FOLDERS = frozenset({"envs", "env", "environments", "clusters", "overlays", "stages"})
#: The names of values that lie under those of every environment.
SHARED = ("", "common", "shared", "global", "default", "defaults")
_REGIONS = "eu|us|ap|ca|uk|fr|de|asia|europe"
REGION = re.compile(rf"(?:{_REGIONS})(?:-[\w-]+)?")
PRODUCTION = "production"
_PRODUCTION = "prod|production|prd|live"
_OTHER = (
    "preprod|nonprod|stag|stage|staging|stg|dev|development|qa|uat|sandbox|demo|integration"
    "|acceptance|recette|canary|preview"
)
_ENVIRONMENT = re.compile(rf"(?:^|[-_.])(?:{_PRODUCTION}|{_OTHER})(?:\d*$|\d*[-_.])")
_IS_PRODUCTION = re.compile(rf"(?:^|(?<!pre)(?<!non)[-_.])(?:{_PRODUCTION})(?:\d*$|\d*[-_.])")
_VARIANT = r"(\d+|[-_](?:eu|us|ap))?(?![a-z])"
_STAGE = re.compile(rf"({_PRODUCTION}|{_OTHER}){_VARIANT}")
#: Unlike `demo` in `demo-app`, these name an environment even within a longer name.
_WITHIN = re.compile(rf"(?<![a-z])((?:pre-?|non-?)?prod|production|staging|uat|dev$){_VARIANT}")
_SYNONYMS = {"production": "prod", "prd": "prod", "stage": "staging", "stg": "staging"}
#: Folders that are made for trying something out, which production does not run.
_TRIAL = re.compile(
    r"(?:^|[-_.])(?:\w*test(?:s|ing)?|perf\w*|bench\w*|load|stress|smoke|chaos|e2e|ci|debug"
    r"|local|kind|minikube|k3d|examples?|samples?)(?:$|[-_.\d])"
)
#: Words that stand for one another in the names of deployments.
_SORTS = {
    "region": (
        f"{_REGIONS}|au|jp|america|africa|emea|apac|amer|latam|amsterdam|dublin|frankfurt|ireland"
        "|london|madrid|milan|paris|stockholm|warsaw|zurich|california|iowa|montreal|ohio|oregon"
        "|toronto|virginia|dubai|jakarta|mumbai|osaka|seoul|singapore|sydney|tokyo"
    ),
    "direction": "north|south|east|west|central|northeast|northwest|southeast|southwest",
    "colour": "blue|green|red",
    "number": "",
}
#: What a release of budgets and autoscalers is called.
PROTECTING = r"(?:auto)?scal(?:e|ers?|ing)|hpas?|keda|pdbs?|budgets?|disruptions?"
#: These may follow that, and name no place.
_GENERAL = (
    r"v\d+|all|base|main|core|extras?|new|old|legacy|custom|configs?|settings|rules?|polic(?:y|ies)"
    "|defaults?|manifests|resources|objects|values|charts?|apps?|services?|workloads?|clusters?"
    "|platform|system|infra|team|yaml|yml|json"
)


def environment_of(names: Sequence[str]) -> str | None:
    """Of the steps of a path, the last that is named like an environment, or stands for one."""
    named = [name for name in names if _ENVIRONMENT.search(name.lower())]
    placed = [name for parent, name in pairwise(names) if parent in FOLDERS]
    return (named or placed or [""])[-1] or None


def stages_in(steps: Sequence[str]) -> Iterator[str]:
    """Yield the environments in a file's path, outermost first: `prod-eu` is `eu` within `prod`."""
    for parent, step in pairwise(["", *steps]):
        if match := (whole := _STAGE.fullmatch(step)) or _WITHIN.search(step):
            yield from (_SYNONYMS.get(word, word.strip("-_")) for word in match.groups() if word)
        if parent in FOLDERS and not whole and step not in (*SHARED, "base", steps[-1]):
            yield step


def environment_named(name: str) -> str | None:
    """`staging`, for `web-staging`, `charts/web@staging` and `web/overlays/staging`."""
    if (step := environment_of(steps_of(name))) is None:
        return None
    if is_production(step):
        return PRODUCTION
    return environment_of(step.replace("_", "-").split("-")) or step


def steps_of(name: str) -> list[str]:
    """Return a release's name as a path."""
    return name.replace("@", "/envs/").split("/")


def words_in(name: str) -> frozenset[str]:
    """Return the words of a name, with one spelling for each environment."""
    found: set[str] = set()
    for word in re.findall(r"(?:(?:pre|non)-(?=prod))?[^\W_]+", name.lower()):
        found.update(list(stages_in([word.replace("-", "")])) or [word])
        if is_production(word):
            found.add("prod")
    return frozenset(found)


def sort_of(word: str) -> str | None:
    """Equal for `eu` and `asia`, or `cell1` and `cell2`: names of which a deployment has one."""
    stem = word.rstrip("0123456789")
    known = (sort for sort, words in _SORTS.items() if stem in words.split("|"))
    return next(known, stem if stem and stem != word else None)


def qualifiers_in(name: str) -> frozenset[str]:
    """Return `lagos`, for `scaling-lagos`: words that may say where its autoscalers are for."""
    _, *rest = re.split(rf"(?<![a-z])(?:{PROTECTING})(?![a-z])", name.lower())
    words = words_in(" ".join(rest)).difference(SHARED, FOLDERS)
    return frozenset(w for w in words if not (re.fullmatch(_GENERAL, w) or environment_of([w])))


def is_production(environment: str) -> bool:
    return bool(_IS_PRODUCTION.search(environment.lower()))


def is_a_stage(root: RootFolder, user: str, base: str, top: str) -> bool:
    """Whether a folder that builds on another is named like `staging` or `loadtest`."""
    own, shared = (root.relpath(path, top).lower().split(os.sep) for path in (user, base))
    names = [name for name in own if name not in shared]
    is_named = any(environment_of([name]) or _TRIAL.search(name) for name in names)
    return is_named and not any(is_production(name) and not _TRIAL.search(name) for name in names)
