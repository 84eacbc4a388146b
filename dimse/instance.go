package dimse

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"

	"dentinel/internal/dicom"
)

// An Instance is an object to send.
type Instance struct {
	ClassUID    string
	InstanceUID string
	Syntaxes    []string // those that Open can give, the preferred one first

	// Open returns the data set, without file meta information, in one of the syntaxes.
	Open func(syntax string) (io.ReadCloser, error)
}

// FileInstance is NewInstance for the file at a path.
func FileInstance(path string) (Instance, error) {
	return NewInstance(func() (io.ReadCloser, error) { return os.Open(path) }) //nolint:gosec // the caller's own choice
}

// NewInstance describes the DICOM file that each call of open gives. Its data set is sent as it is, or else converted
// on the way to explicit or implicit VR little endian. A file that is no io.Seeker is read once more, for its length.
func NewInstance(open func() (io.ReadCloser, error)) (Instance, error) {
	file, err := open()
	if err != nil {
		return Instance{}, err
	}
	defer func() { _ = file.Close() }()
	meta, data, offset, err := dicom.ReadMeta(file)
	if err != nil {
		return Instance{}, err
	}
	if meta.SOPClassUID == "" || meta.SOPInstanceUID == "" {
		return Instance{}, errors.New("the file's meta information lacks its SOP class or instance UID")
	}
	var length int64
	if seeker, ok := file.(io.Seeker); ok {
		length, err = seeker.Seek(0, io.SeekEnd)
		length -= offset
	} else {
		length, err = io.Copy(io.Discard, data)
	}
	if err != nil {
		return Instance{}, err
	}
	instance := Instance{
		ClassUID: meta.SOPClassUID, InstanceUID: meta.SOPInstanceUID, Syntaxes: []string{meta.TransferSyntax},
	}
	for _, syntax := range nativeSyntaxes {
		if syntax != meta.TransferSyntax && dicom.CanTranscode(meta.TransferSyntax) {
			instance.Syntaxes = append(instance.Syntaxes, syntax)
		}
	}
	instance.Open = func(syntax string) (io.ReadCloser, error) {
		file, err := open()
		if err != nil {
			return nil, err
		}
		_, data, _, err := dicom.ReadMeta(file)
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		// Some scanners write odd lengths. DCMTK, and so many a PACS, aborts on a data set whose total is odd.
		if syntax == meta.TransferSyntax && length%2 == 0 {
			return readCloser{data, file.Close}, nil
		}
		return transcode(data, meta.TransferSyntax, syntax, file)
	}
	return instance, nil
}

type readCloser struct {
	io.Reader
	close func() error
}

func (r readCloser) Close() error { return r.close() }

// transcode converts the beginning at once. An object that cannot be converted then fails before any of it is sent,
// and leaves the association to the others.
func transcode(data io.Reader, from, to string, file io.Closer) (io.ReadCloser, error) {
	out, in := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		in.CloseWithError(protect(slog.Default(), func() error { return dicom.Transcode(in, data, from, to) }))
	}()
	ahead := bufio.NewReaderSize(out, maxFragmentSize)
	converted := readCloser{ahead, func() error {
		_ = out.Close()
		<-done
		return file.Close()
	}}
	_, err := ahead.Peek(maxFragmentSize)
	if err == nil || err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		return converted, nil
	}
	if _, unreadable := errors.AsType[*fs.PathError](err); !unreadable {
		err = fmt.Errorf("%w, and it cannot be converted to %s: %w", ErrNotAccepted, to, err)
	}
	return nil, errors.Join(err, converted.Close())
}
