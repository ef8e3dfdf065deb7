version: "2"
run:
  build-tags: [window]
linters:
  default: standard
  enable: [errorlint, nilnesserr, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    errorlint:
      comparison: false
