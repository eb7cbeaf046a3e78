#!/bin/sh
# The npm package's command. It runs the binary of this platform's package, and starts no Node to find it.
case $(uname -sm) in
  "Linux x86_64") package=claudor-linux-x64 ;;
  "Linux aarch64") package=claudor-linux-arm64 ;;
  "Darwin x86_64") package=claudor-darwin-x64 ;;
  "Darwin arm64") package=claudor-darwin-arm64 ;;
  *)
    echo "claudor has no binary for $(uname -sm). Use Linux, macOS or WSL, on x64 or arm64." >&2
    exit 1
    ;;
esac

launcher=$(realpath "$0")
# A package manager puts a dependency inside the package or beside it.
for modules in "${launcher%/bin/*}/node_modules" "${launcher%/bin/*}/.."; do
  [ -x "$modules/$package/claudor" ] && exec "$modules/$package/claudor" "$@"
done
echo "claudor's binary is missing. Install the package $package beside it." >&2
exit 1
