package hub

import (
	"path"
	"regexp"
	"strings"
)

// dynamicPrefix marks Unsloth's "dynamic" quantisations.
const dynamicPrefix = "UD-"

// labelPattern matches a quantisation label at the start of a text, up to a separator.
var labelPattern = regexp.MustCompile(
	`^((?:UD-)?(?:[IT]?Q\d|I2|BF16|FP?(?:8|16|32)|(?:MX|NV)FP[48])(?:_(?:\d|R\d+|[A-Z]{1,3}))*)(?:$|[^A-Z0-9])`)

// label returns the upper-case quantisation label in a path, or "". The last one counts, because a
// model's name may mention the type that it was trained in, and a file's name outranks its folder's.
func label(stem string) (last string) {
	stem = strings.ToUpper(stem)
	for i := 0; i < len(stem); i++ {
		if i > 0 && !strings.ContainsRune("/-_. ", rune(stem[i-1])) {
			continue
		}
		if m := labelPattern.FindStringSubmatch(stem[i:]); m != nil {
			last = m[1]
			i += len(last)
		}
	}
	return last
}

// isModel tells models from the other GGUF files published beside them: vision projectors and
// importance matrices. A quantised model may have "imatrix" in its name to say how it was made.
func isModel(stem string) bool {
	stem = strings.ToLower(stem)
	name := path.Base(stem)
	if strings.Contains(stem, "mmproj") || strings.HasPrefix(name, "imatrix") || strings.HasSuffix(name, ".imatrix") {
		return false
	}
	return !strings.Contains(name, "imatrix") || strings.Contains(label(name), "Q")
}
