"""The formats of `check`, each with the module that renders it."""

FORMATS = {
    "text": "text",
    "json": "json_report",
    "gitlab": "gitlab",
    "github": "github",
    "sarif": "sarif",
    "junit": "junit",
    "markdown": "markdown",
    "html": "html",
}
