"""The workload behind an admission or conversion webhook can run with fewer than 3 replicas.

It is a warning if every webhook that it serves fails open. Kyverno counts too, though it
registers its webhooks only once it runs.

Why: while no pod answers a webhook that fails closed, the API server refuses every request
that it covers, in all zones. That may include the pods that would replace the lost ones.

Bad:
    spec: {replicas: 2}  # behind a ValidatingWebhookConfiguration's Service
Good:
    spec: {replicas: 4}  # 3 on three zones
"""

from collections.abc import Iterator

from reslint.api import Context, Finding, Option, Scope, Workload, listed, replace, rule
from reslint_rules.advice.counts import floor_in_words, wrong_count

OPTIONS = {"min": Option(3, "the fewest pods to run behind a webhook")}


@rule("webhook-replicas", scope=Scope.REPLICATED, options=OPTIONS, ci_only="needs the webhooks")
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    minimum = context.options["webhook-replicas"]["min"]
    if not workload.webhooks or workload.floor_with_group >= minimum:
        return
    closed = [webhook for webhook in workload.webhooks if not webhook.fails_open]
    names = listed(dict.fromkeys(webhook.name for webhook in closed or workload.webhooks), most=2)
    if not closed:
        effect = "requests pass unchecked"
    elif all(webhook.is_conversion for webhook in closed):
        effect = "resources cannot be converted"
    else:
        effect = "the API server refuses requests"
    message = f"{effect} while it is down: it serves {names} on {floor_in_words(workload)}"
    yield replace(wrong_count(message, workload, context), is_mild=not closed)
