package worker

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"dentinel/internal/results/analyze"
	"dentinel/internal/volume"
)

// maxResultBytes keeps a faulty worker from filling a node's disk.
const maxResultBytes = 1 << 30

// WriteScan writes a request as JSON, and then the bytes of its instances. It leaves out what is private to the node:
// paths and the rewriter's key.
func WriteScan(w io.Writer, request analyze.Request) error {
	instances := request.Instances
	request.Instances = make([]volume.Source, len(instances))
	var offset int64
	for i, instance := range instances {
		request.Instances[i] = volume.Source{Offset: offset, Size: instance.Size}
		offset += instance.Size
	}
	text, err := json.Marshal(request)
	if err != nil {
		return err
	}
	if _, err := w.Write(text); err != nil {
		return err
	}
	buffer := make([]byte, 256<<10)
	for _, instance := range instances {
		file, err := os.Open(instance.Path)
		if err != nil {
			return err
		}
		_, err = io.CopyBuffer(w, io.NewSectionReader(file, instance.Offset, instance.Size), buffer)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// readScan saves what WriteScan wrote in a file, and returns the request with its instances there.
func readScan(r io.Reader, path string) (request analyze.Request, err error) {
	decoder := json.NewDecoder(r)
	decoder.DisallowUnknownFields() // Builds from a checkout may differ under one release's name.
	if err := decoder.Decode(&request); err != nil {
		return request, err
	}
	var size int64
	for i := range request.Instances {
		request.Instances[i].Path = path
		size += request.Instances[i].Size
	}
	return request, save(path, io.MultiReader(decoder.Buffered(), r), size)
}

func save(path string, r io.Reader, size int64) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, r, size)
	return errors.Join(err, file.Close())
}

// writeResults writes a folder as a tar archive, without the request, which names this worker's files.
func writeResults(w io.Writer, folder string) error {
	if err := os.Remove(filepath.Join(folder, analyze.RequestFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	archive := tar.NewWriter(w)
	if err := archive.AddFS(os.DirFS(folder)); err != nil {
		return err
	}
	return archive.Close()
}

// ReadResults fills an empty folder as if the request had been answered there.
func ReadResults(r io.Reader, folder string, request analyze.Request) error {
	archive := tar.NewReader(r)
	for room := int64(maxResultBytes); ; {
		entry, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return analyze.WriteRequest(folder, request)
		case err != nil:
			return err
		case entry.Typeflag == tar.TypeDir:
			continue
		case entry.Typeflag != tar.TypeReg || !filepath.IsLocal(entry.Name):
			return errors.New("the results hold something other than plain files in their folder")
		case entry.Size > room:
			return errors.New("the results are larger than the limit of 1 GiB")
		}
		room -= entry.Size
		if err := save(filepath.Join(folder, entry.Name), archive, entry.Size); err != nil {
			return err
		}
	}
}
