package dimse

import (
	"errors"
	"io"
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

// NewInstance describes the DICOM file that each call of open gives. Its data set is sent as it is, or else,
// where that loses nothing, converted on the way to explicit or implicit VR little endian.
func NewInstance(open func() (io.ReadCloser, error)) (Instance, error) {
	file, err := open()
	if err != nil {
		return Instance{}, err
	}
	defer func() { _ = file.Close() }()
	meta, _, _, err := dicom.ReadMeta(file)
	if err != nil {
		return Instance{}, err
	}
	if meta.SOPClassUID == "" || meta.SOPInstanceUID == "" {
		return Instance{}, errors.New("the file's meta information lacks its SOP class or instance UID")
	}
	syntaxes := []string{meta.TransferSyntax}
	for _, syntax := range nativeSyntaxes {
		if syntax != meta.TransferSyntax && !dicom.Encapsulated(meta.TransferSyntax) {
			syntaxes = append(syntaxes, syntax)
		}
	}
	return Instance{meta.SOPClassUID, meta.SOPInstanceUID, syntaxes, func(syntax string) (io.ReadCloser, error) {
		file, err := open()
		if err != nil {
			return nil, err
		}
		meta, data, _, err := dicom.ReadMeta(file)
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		if syntax == meta.TransferSyntax {
			return readCloser{data, file.Close}, nil
		}
		return transcode(data, meta.TransferSyntax, syntax, file), nil
	}}, nil
}

type readCloser struct {
	io.Reader
	close func() error
}

func (r readCloser) Close() error { return r.close() }

func transcode(data io.Reader, from, to string, file io.Closer) io.ReadCloser {
	out, in := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		in.CloseWithError(protect(slog.Default(), func() error { return dicom.Transcode(in, data, from, to) }))
	}()
	return readCloser{out, func() error {
		_ = out.Close()
		<-done
		return file.Close()
	}}
}
