package spool

import (
	"io"
	"os"

	"dentinel/internal/node/store/datadir"
)

// Version is a stored instance, whether or not it still counts.
type Version struct {
	datadir.Extent
	UIDs
	Sender string
}

// Versions lists all that a series' log holds.
func Versions(dir *datadir.Dir, id string) (versions []Version, err error) {
	info, err := os.Stat(dir.Path(File(id)))
	if err != nil {
		return nil, err
	}
	records, err := readRecords(dir, id, info.Size())
	for _, r := range records {
		if r.Event == stored {
			versions = append(versions, Version{r.body, r.UIDs, r.Sender})
		}
	}
	return versions, err
}

// FirstVersion is the start of Versions, at the cost of one read where the log begins with an instance.
func FirstVersion(dir *datadir.Dir, id string) ([]Version, error) {
	file, err := os.Open(dir.Path(File(id)))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	r, err := decode(io.NewSectionReader(file, 0, info.Size()), 0)
	if err != nil || r.Event != stored {
		return Versions(dir, id)
	}
	r.body.File = File(id)
	return []Version{{r.body, r.UIDs, r.Sender}}, nil
}
