- id: incognify
  name: incognify
  description: Find where a browser extension keeps data from private windows.
  entry: incognify check
  # The folder with manifest.json. Override `args` if it is not the top of the repository.
  args: ["."]
  language: rust
  pass_filenames: false
  files: (\.m?js|\.html?|manifest\.json|incognify\.toml)$
