package stow

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"dentinel/dimse"
)

const maxReplySize = 16 << 20

// Tags of the Store Instances Response, as both of its encodings spell them.
const (
	instanceUID      = "00081155"
	failureReason    = "00081197"
	failedSequence   = "00081198"
	acceptedSequence = "00081199"
)

// An attribute is a node of either encoding. JSON's form is converted to XML's.
type attribute struct {
	Tag    string   `xml:"tag,attr"`
	Values []string `xml:"Value"`
	Items  []item   `xml:"Item"`
}

type item struct {
	Attributes []attribute `xml:"DicomAttribute"`
}

func (i item) get(tag string) attribute {
	for _, a := range i.Attributes {
		if a.Tag == tag {
			return a
		}
	}
	return attribute{}
}

func (i item) text(tag string) string {
	return strings.Trim(strings.Join(i.get(tag).Values, ""), " \x00")
}

// readReply never puts the body into an error: a server may quote the patient in it.
func readReply(response *http.Response, instances []Instance) ([]error, error) {
	code := response.StatusCode
	if code != http.StatusOK && code != http.StatusAccepted && code != http.StatusConflict {
		return nil, httpError(code)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplySize+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxReplySize {
		return nil, fmt.Errorf("the reply is over the limit of %d bytes", maxReplySize)
	}
	reply := decodeReply(body)
	outcomes := map[string]error{}
	for _, stored := range reply.get(acceptedSequence).Items {
		outcomes[stored.text(instanceUID)] = nil
	}
	for _, failed := range reply.get(failedSequence).Items {
		reason, err := strconv.ParseUint(failed.text(failureReason), 10, 16)
		if err != nil || reason == 0 {
			reason = uint64(dimse.StatusProcessingFailure)
		}
		outcomes[failed.text(instanceUID)] = &dimse.StatusError{Status: dimse.Status(reason)}
	}
	if len(outcomes) == 0 {
		return nil, fmt.Errorf("HTTP %d came with no list of instances: check that the URL is the DICOMweb root", code)
	}
	// Any web server can say 200, so only an instance that the reply lists counts as stored.
	results := make([]error, len(instances))
	for i, instance := range instances {
		var listed bool
		if results[i], listed = outcomes[instance.UID]; !listed {
			results[i] = &dimse.StatusError{
				Status: dimse.StatusProcessingFailure, Comment: fmt.Sprintf("HTTP %d, and not listed as stored", code),
			}
		}
	}
	return results, nil
}

// checkEmptyReply tells a DICOMweb server's answer to a request with no object from that of any other web server.
func checkEmptyReply(response *http.Response) error {
	code, kind := httpError(response.StatusCode), strings.ToLower(response.Header.Get("Content-Type"))
	if code >= http.StatusMultipleChoices && code != http.StatusConflict && !code.blamesContent() {
		return code
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplySize))
	if err != nil {
		return err
	}
	reply := decodeReply(body)
	if strings.HasPrefix(kind, "application/dicom") || reply.get(acceptedSequence).Tag != "" ||
		reply.get(failedSequence).Tag != "" || code.blamesContent() && !strings.Contains(kind, "html") {
		return nil
	}
	return fmt.Errorf("HTTP %d came with no DICOM reply: check that the URL is the DICOMweb root", int(code))
}

type httpError int

func (code httpError) blamesContent() bool {
	return code == http.StatusBadRequest || code == http.StatusRequestEntityTooLarge ||
		code == http.StatusUnsupportedMediaType
}

func (code httpError) Error() string {
	var advice string
	switch code {
	case http.StatusUnauthorized, http.StatusForbidden:
		advice = ": check the credentials"
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		advice = ": check that the URL is the DICOMweb root"
	}
	return fmt.Sprintf("HTTP %d %s%s", int(code), http.StatusText(int(code)), advice)
}

// decodeReply goes by the content, since servers mislabel it, and some send XML whatever was asked for.
// What it cannot read lists nothing.
func decodeReply(body []byte) item {
	var reply item
	if xml.Unmarshal(body, &reply) == nil {
		return reply
	}
	var decoded any
	if json.Unmarshal(body, &decoded) != nil {
		return item{}
	}
	if list, ok := decoded.([]any); ok && len(list) == 1 {
		decoded = list[0]
	}
	object, _ := decoded.(map[string]any)
	return fromJSON(object)
}

func fromJSON(object map[string]any) (i item) {
	for tag, content := range object {
		fields, _ := content.(map[string]any)
		a := attribute{Tag: tag}
		values, _ := fields["Value"].([]any)
		for _, value := range values {
			if nested, ok := value.(map[string]any); ok {
				a.Items = append(a.Items, fromJSON(nested))
			} else {
				a.Values = append(a.Values, fmt.Sprint(value))
			}
		}
		i.Attributes = append(i.Attributes, a)
	}
	return i
}
