apiVersion: v2
name: web
version: 1.0.0
description: The chart of docs/getting-started.md
