package publish

import "encoding/json"

// A place is where a string is in a record: under key, in the object that is under parent. A list's
// items are in the place of the list, and a key itself has none.
type place struct{ parent, key string }

// mapStrings returns a line of JSON with each string replaced, keys too. All else stays as it was
// written, so that fields and records which a later version adds are kept, and are scrubbed as well.
func mapStrings(line string, replace func(at place, text string) string) string {
	var out []byte
	places, done := []place{{}}, 0
	for i := 0; i < len(line); i++ {
		at := &places[len(places)-1]
		switch line[i] {
		case '{':
			places = append(places, place{parent: at.key})
		case '}':
			places = places[:max(1, len(places)-1)]
		case '"':
			start := i
			text, end, ok := readString(line, start)
			if i = end - 1; !ok {
				return line // reading the outcome will find the damage
			}
			where := *at
			if isKey(line[end:]) {
				where.key, at.key = "", text
			}
			if changed := replace(where, text); changed != text {
				quoted, _ := json.Marshal(changed) // any string can be
				out, done = append(append(out, line[done:start]...), quoted...), end
			}
		}
	}
	return string(out) + line[done:]
}

// readString decodes the string that starts at a quote, and returns the index past its end.
func readString(line string, start int) (text string, end int, ok bool) {
	escaped := false
	for i := start + 1; i < len(line); i++ {
		switch {
		case line[i] == '\\':
			escaped, i = true, i+1
		case line[i] == '"' && !escaped:
			return line[start+1 : i], i + 1, true
		case line[i] == '"':
			var decoded string
			err := json.Unmarshal([]byte(line[start:i+1]), &decoded)
			return decoded, i + 1, err == nil
		}
	}
	return "", len(line), false
}

func isKey(after string) bool {
	for _, r := range after {
		if r != ' ' && r != '\t' {
			return r == ':'
		}
	}
	return false
}
