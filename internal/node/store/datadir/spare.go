package datadir

import (
	"io"
	"os"
)

// spareSize is several times what the index writes when it forgets a large scan.
const spareSize = 4 << 20

// Zeros reads as an endless run of zero bytes.
type Zeros struct{}

func (Zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// WithSpare calls do with the room of the spare file, if the disk is full. Even a removal must first write to the
// index. After the last of such calls the file takes back as much room as it can.
func (d *Dir) WithSpare(do func() error) error {
	d.countSpareUsers(1)
	defer d.countSpareUsers(-1)
	return do()
}

func (d *Dir) countSpareUsers(more int) {
	d.sparing.Lock()
	defer d.sparing.Unlock()
	if d.spareUsers += more; d.spareUsers == 0 {
		d.fillSpare()
	} else {
		d.yieldSpare()
	}
}

// yieldSpare empties the file if the disk is nearly full, and reports whether it is.
func (d *Dir) yieldSpare() bool {
	free, err := d.Free()
	if err != nil || free >= spareSize {
		return false
	}
	_ = os.Truncate(d.Path(Spare), 0) // There may be room without it.
	return true
}

// fillSpare ignores errors, since each call of WithSpare tries again.
func (d *Dir) fillSpare() {
	file, err := os.OpenFile(d.Path(Spare), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil {
		_, _ = io.CopyN(file, Zeros{}, spareSize-info.Size())
	}
}
