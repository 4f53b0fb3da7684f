// Package page lays out reports and the site of published runs as HTML. Each page is one file that
// loads nothing, and its policy tells the browser to refuse anything else.
package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/decodebench/decodebench/internal/chart"
	"github.com/decodebench/decodebench/internal/textfile"
)

// longestFlag is the most that fits on a phone's line.
const longestFlag = 30

//go:embed assets
var assets embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"text": textfile.Printable, "prose": prose}).ParseFS(assets, "assets/*.html"))
})

// prose writes a sentence as text, and keeps each flag in it from breaking at a hyphen.
func prose(sentence string) template.HTML {
	words := strings.Split(template.HTMLEscapeString(textfile.Printable(sentence)), " ")
	for i, word := range words {
		if strings.HasPrefix(word, "--") && len(word) <= longestFlag {
			words[i] = "<code>" + word + "</code>"
		}
	}
	return template.HTML(strings.Join(words, " "))
}

// A frame is the style and script of one kind of page.
type frame struct {
	Style  template.CSS
	Script template.JS
	Policy string
}

func frameOf(styles, scripts []string) func() frame {
	joined := func(names []string) (text string) {
		for _, name := range names {
			data, err := assets.ReadFile("assets/" + name)
			if err != nil {
				panic(err) // it is compiled in
			}
			text += strings.ReplaceAll(string(data), "\r\n", "\n") // a browser hashes a script with its line ends made so
		}
		return text
	}
	return sync.OnceValue(func() frame {
		script := joined(scripts)
		hash := sha256.Sum256([]byte(script))
		return frame{
			template.CSS(joined(styles) + chart.Palette()), template.JS(script),
			fmt.Sprintf("default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'", base64.StdEncoding.EncodeToString(hash[:])),
		}
	})
}

var (
	reportFrame = frameOf([]string{"page.css", "report.css"}, []string{"page.js"})
	siteFrame   = frameOf([]string{"page.css", "site.css"}, []string{"page.js", "plot.js", "site.js"})
)

// A Link leads to a file beside the page.
type Link struct{ Text, Path string }

func write(w io.Writer, name string, f frame, title string, links []Link, content any) error {
	var page bytes.Buffer
	err := templates().ExecuteTemplate(&page, name, map[string]any{"Frame": f, "Title": title, "Links": links, "Content": content})
	if err == nil {
		_, err = page.WriteTo(w)
	}
	return err
}

// IsOurs reports whether a file is a page that this package wrote, and so may be replaced.
func IsOurs(file []byte) bool {
	return bytes.Contains(file, []byte(`<meta name="generator" content="decodebench">`))
}
