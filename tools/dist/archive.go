package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"time"
)

// Every file has this time, so that one commit always gives the same checksums.
var fixedTime = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func eachFile(folder string, sources map[string]string, add func(name string, mode fs.FileMode, data []byte) error) error {
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		data, err := os.ReadFile(sources[name])
		if err != nil {
			return err
		}
		mode := fs.FileMode(0o644)
		if name == "decodebench" || name == "decodebench.exe" {
			mode = 0o755
		}
		if err := add(path.Join(folder, name), mode, data); err != nil {
			return err
		}
	}
	return nil
}

func tarred(folder string, sources map[string]string) ([]byte, error) {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressor)
	err := errors.Join(eachFile(folder, sources, func(name string, mode fs.FileMode, data []byte) error {
		err := archive.WriteHeader(&tar.Header{Name: name, Mode: int64(mode), Size: int64(len(data)), ModTime: fixedTime})
		if err == nil {
			_, err = archive.Write(data)
		}
		return err
	}), archive.Close(), compressor.Close())
	return out.Bytes(), err
}

func zipped(folder string, sources map[string]string) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	err := errors.Join(eachFile(folder, sources, func(name string, mode fs.FileMode, data []byte) error {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: fixedTime}
		header.SetMode(mode)
		file, err := archive.CreateHeader(header)
		if err == nil {
			_, err = file.Write(data)
		}
		return err
	}), archive.Close())
	return out.Bytes(), err
}
