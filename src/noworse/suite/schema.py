"""The suite file's JSON Schema, which is written beside a new suite for editors."""

import json
from functools import cache

from noworse.suite.config import SuiteConfig

SCHEMA_NAME = "noworse.schema.json"


@cache
def suite_schema() -> str:
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **SuiteConfig.model_json_schema(),
    }
    return json.dumps(schema, indent=2) + "\n"
