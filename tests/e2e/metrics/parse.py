"""Reads metrics with Prometheus's parser, checks them, and prints {"name{labels}": value}."""

import json
import sys

from prometheus_client.parser import text_string_to_metric_families

samples = {}
for family in text_string_to_metric_families(sys.stdin.read()):
    assert family.type != "unknown" and family.documentation, family.name
    so_far = 0.0
    for sample in family.samples:
        labels = ",".join(f"{name}={value}" for name, value in sample.labels.items())
        key = f"{sample.name}{{{labels}}}" if labels else sample.name
        assert key not in samples, key
        samples[key] = sample.value
        if sample.name.endswith("_bucket"):
            assert sample.value >= so_far, key
            so_far = sample.value
        elif sample.name.endswith("_count"):
            assert sample.value == so_far, key
            so_far = 0.0
json.dump(samples, sys.stdout)
