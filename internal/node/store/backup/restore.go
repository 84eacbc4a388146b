package backup

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"dentinel/internal/node/store/datadir"
)

// The reasons to refuse a restore.
var (
	ErrDamaged  = errors.New("this is no whole backup of a node")
	ErrOccupied = errors.New("the data folder is not empty")
)

// manifest makes a folder a data folder. It is restored last, so that no node starts on half a restore.
const manifest = "dentinel.json"

// Verify reads a backup to its end, and checks it against its own summary.
func Verify(ctx context.Context, r io.Reader) (Summary, error) {
	return read(ctx, r, func(_ *tar.Header, pass func(io.Writer) error) error { return pass(io.Discard) })
}

// read calls keep for each file, which must call pass once to get the content.
func read(
	ctx context.Context, r io.Reader, keep func(header *tar.Header, pass func(io.Writer) error) error,
) (Summary, error) {
	in, seen := tar.NewReader(r), newTotals()
	damaged := func(why string) (Summary, error) {
		return Summary{}, fmt.Errorf("%w: %s; use another that `dentinel backup` wrote", ErrDamaged, why)
	}
	for ctx.Err() == nil {
		header, err := in.Next()
		_, disk := errors.AsType[*fs.PathError](err)
		switch {
		case disk:
			return Summary{}, err
		case err != nil && seen.Files > 0:
			return damaged("it is cut short")
		case err != nil || seen.Files == 0 && header.Name != datadir.Index:
			return damaged("it does not begin as one")
		case !filepath.IsLocal(header.Name) ||
			header.Typeflag != tar.TypeReg && (header.Typeflag != tar.TypeLink || !filepath.IsLocal(header.Linkname)):
			return damaged("it has an entry that is no file of a data folder")
		case header.Name == summaryFile:
			var stated Summary
			err := json.NewDecoder(io.LimitReader(in, 1<<16)).Decode(&stated)
			if seen.Started = stated.Started; err != nil || stated != seen.Summary {
				return damaged("its checksum does not match")
			}
			return stated, nil
		}
		err = keep(header, func(to io.Writer) error { return seen.copy(header, to, in) })
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return damaged("it is cut short")
		} else if err != nil {
			return Summary{}, err
		}
	}
	return Summary{}, context.Cause(ctx)
}

// Restore fills an empty or absent data folder from a backup. If it fails, it leaves the folder empty.
func Restore(ctx context.Context, r io.Reader, dataDir string) (Summary, error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return Summary{}, err
	}
	if entries, err := contents(dataDir); err != nil {
		return Summary{}, err
	} else if len(entries) > 0 {
		return Summary{}, fmt.Errorf("%w: stop the node and move the contents of %s aside, or set another data_dir",
			ErrOccupied, dataDir)
	}
	summary, err := unpack(ctx, r, dataDir)
	if err != nil {
		entries, _ := contents(dataDir) // The first error says more.
		for _, entry := range entries {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dataDir, entry.Name())))
		}
	}
	return summary, err
}

// contents lists a folder without lost+found, which a new file system has.
func contents(dir string) ([]os.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	return slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == "lost+found" }), err
}

func unpack(ctx context.Context, r io.Reader, dataDir string) (Summary, error) {
	root, err := os.OpenRoot(dataDir)
	if err != nil {
		return Summary{}, err
	}
	defer func() { _ = root.Close() }()
	const heldBack = manifest + ".restored"
	folders := map[string]bool{}
	summary, err := read(ctx, r, func(header *tar.Header, pass func(io.Writer) error) error {
		name := header.Name
		if name == manifest {
			name = heldBack
		}
		folders[path.Dir(name)], folders[path.Dir(path.Dir(name))] = true, true
		if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
			return err
		}
		if header.Typeflag == tar.TypeLink {
			return errors.Join(root.Link(header.Linkname, name), pass(io.Discard))
		}
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		return errors.Join(pass(file), file.Sync(), file.Close())
	})
	if err != nil {
		return Summary{}, err
	}
	for folder := range folders {
		if err := datadir.Sync(filepath.Join(dataDir, folder)); err != nil {
			return Summary{}, err
		}
	}
	if err := datadir.NewEpoch(filepath.Join(dataDir, heldBack)); err != nil {
		return Summary{}, err
	}
	if err := root.Rename(heldBack, manifest); err != nil {
		return Summary{}, err
	}
	return summary, datadir.Sync(dataDir)
}
