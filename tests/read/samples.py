"""Small manifests, and short ways to read them."""

from reslint.read.stream import read_bytes

HEAD = "apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: a}\n"

DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    owner: Équipe café
spec:
  replicas: 3
  template:
    spec:
      containers:
        - name: app
          args: [serve, "--port=80"]
          command:
            - |
              echo one
              echo two
"""

SERVICE = """\
apiVersion: v1
kind: Service
metadata:
  name: web
"""

RELEASE = f"{SERVICE}---\n{DEPLOYMENT}"


def read(text, **options):
    return read_bytes(text if isinstance(text, bytes) else text.encode(), "in.yaml", **options)


def documents(text, **options):
    reading = read(text, **options)
    assert [str(error) for error in reading.errors] == []
    return reading.documents


def only(text):
    (document,) = documents(text)
    return document


def kinds(reading):
    return [document.kind for document in reading.documents]


def error_of(text, **options):
    (error,) = read(text, **options).errors
    return error


def place(document, *path):
    return tuple(document.locate(path))[1:]
