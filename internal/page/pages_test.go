package page_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/decodebench/decodebench/internal/publish"
	"github.com/decodebench/decodebench/internal/report"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

// markup would end a script, an attribute or a title, and then load something.
const markup = `<script>'></script></title><img src=x>`

// saved returns the path of a sample result, with some texts replaced by others.
func saved(t *testing.T, name string, replacements ...string) string {
	data, err := os.ReadFile("../../results/testdata/" + name + ".jsonl")
	testkit.Must(t, err)
	return testkit.File(t, "result.jsonl", strings.NewReplacer(replacements...).Replace(string(data)))
}

func TestRealBrowserShowsAReportAndAComparison(t *testing.T) {
	b := newBrowser(t)
	for _, name := range []string{"v1", "v1-gate"} {
		file, err := results.Open(saved(t, name, "decodebench-4m", markup, `"workload":"code","context":512`, `"workload":"\"`+markup+`","context":512`))
		testkit.Must(t, err)
		var page strings.Builder
		testkit.Must(t, report.Runs(&page, report.HTML, report.NewRun(file, "", report.HTML)))
		b.visit(fileURL(testkit.File(t, "report.html", page.String())))
		b.expect(fmt.Sprintf(`document.querySelector("header").innerText.includes(%q)`, markup), true)
		b.expectCount("script", 1)
		b.expectCount("img", 0)

		const tip = `document.getElementById("tip")`
		b.expect(tip+".hidden", true)
		b.do(chromedp.Click(chromedp.CSS(".point")))
		b.expect(fmt.Sprintf(`!%s.hidden && %[1]s.innerText.includes(%q) && %[1]s.innerText.includes("tok/s")`, tip, markup), true)
		b.checkLooks(name)
	}
}

func TestRealBrowserFiltersAndOverlaysTheSite(t *testing.T) {
	b, dir := newBrowser(t), t.TempDir()
	outcome, err := publish.Publish(t.Context(), dir, []string{
		saved(t, "v1"), saved(t, "v1-gate"), saved(t, "v1-servers"),
		saved(t, "v1", "AMD EPYC", "Other CPU"), saved(t, "v1", "decodebench-4m", "<script>", "AMD EPYC", "<!--<img src=x>"),
	})
	testkit.Must(t, err)
	const rows, overlaid = "#runs tbody tr", "#overlay .legend li"
	b.visit(fileURL(outcome.Index))
	b.expectCount(rows, 5)
	b.expectCount("#history .point", 4) // two contexts at the gate's two commits
	b.checkLooks("site")

	b.choose("engine", "llama.cpp")
	b.expectCount(rows, 1)
	b.expectCount("#history .point", 0)
	b.choose("engine", "native")
	b.expectCount(rows, 4)
	b.choose("hardware", "AMD EPYC, 2 cores")
	b.expectCount(rows, 2)
	b.expectCount(overlaid, 3) // a base, a head and a sweep
	b.do(chromedp.Click(chromedp.CSS(rows + " input")))
	b.expectCount(overlaid, 1)
	b.choose("curves", "all")
	b.choose("scale", "log")
	b.expectCount(overlaid, 2)
	b.do(chromedp.Reload()) // the address has the choices
	b.expectCount(rows, 2)
	b.expectCount(overlaid, 2)

	// GitHub Pages serves a project's site from below the root.
	server := httptest.NewServer(http.StripPrefix("/project", http.FileServer(http.Dir(dir))))
	defer server.Close()
	b.visit(server.URL + "/project/")
	b.choose("model", "<script>")
	b.expectCount(rows, 1)
	b.expect(`document.querySelector("#runs a").innerText`, "<script>")
	b.expectCount("img", 0)
	b.visit(b.eval(`document.querySelector("#runs a").href`))
	b.expect(`document.querySelector("h1").innerText`, "<script> on <!--<img src=x>, 2 cores")
	b.expect(`[...document.querySelectorAll("nav a")].map(a => a.pathname)`, "/project/index.html,/project/runs/"+filepath.Base(outcome.Files[4].To))
}
