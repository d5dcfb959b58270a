# The form without apiVersion is the only one that both Helm 3 and Helm 4 load.
name: reslint
version: "0.1.0"
usage: tell what is left of a chart when a zone or a node goes down
description: |-
  Render a chart and check it with reslint, which must be on PATH.

    helm reslint CHART [-f values.yaml] [--set KEY=VALUE] [-n NAMESPACE]
platformCommand:
  - command: sh
    args: ["${HELM_PLUGIN_DIR}/helm-plugin.sh"]
