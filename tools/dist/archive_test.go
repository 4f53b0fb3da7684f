package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/decodebench/decodebench/internal/testkit"
)

func TestArchivesHoldAProgramThatRunsAndEveryLicence(t *testing.T) {
	program, licence := testkit.File(t, "decodebench", "binary"), testkit.File(t, "LICENCE.md", "terms")
	t.Chdir("../..")
	sources, err := contents(program, []string{"example.com/m=" + filepath.Dir(licence)})
	testkit.Must(t, err)

	data, err := zipped("top", sources)
	testkit.Must(t, err)
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	testkit.Must(t, err)
	for _, name := range []string{"decodebench", "LICENSE", "docs/checks.md", "licenses/example.com/m/LICENCE.md"} {
		if content, err := fs.ReadFile(files, "top/"+name); err != nil || len(content) == 0 {
			t.Errorf("%s: %v", name, err)
		}
	}

	data, err = tarred("top", map[string]string{"decodebench": program})
	testkit.Must(t, err)
	plain, err := gzip.NewReader(bytes.NewReader(data))
	testkit.Must(t, err)
	if header, err := tar.NewReader(plain).Next(); err != nil || header.Name != "top/decodebench" || header.Mode != 0o755 || header.Size != 6 {
		t.Errorf("got %+v, %v", header, err)
	}
}
