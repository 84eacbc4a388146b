version: "2"

linters:
  default: standard
  enable:
    - lll
  settings:
    lll:
      line-length: 120

formatters:
  enable:
    - gofmt
    - golines
  settings:
    golines:
      max-len: 120
      tab-len: 1
      reformat-tags: false
