package conf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// AETitle is an Application Entity title, without padding.
type AETitle string

// Address is a host and a port.
type Address string

// Host is an IP address, a name or a CIDR range. The empty Host stands for any.
type Host string

// Path names a file or folder. One that the settings file gives is relative to that file.
type Path string

// Bytes is a size.
type Bytes int64

// Matches reports whether an address belongs to the host. A name is looked up each time.
func (h Host) Matches(ctx context.Context, ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	if h == "" {
		return true
	}
	if prefix, err := netip.ParsePrefix(string(h)); err == nil {
		return prefix.Contains(ip)
	}
	known, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", string(h)) // A name that does not resolve matches nothing.
	return slices.ContainsFunc(known, func(a netip.Addr) bool { return a.Unmap().WithZone("") == ip })
}

// parse stores the value that text spells in target, a pointer to a scalar setting.
func parse(target any, tag reflect.StructTag, text string) (err error) {
	switch t := target.(type) {
	case *string:
		*t = text
	case *Path:
		*t = Path(text)
	case *AETitle:
		*t, err = AETitle(text), checkAETitle(text)
	case *Address:
		*t, err = Address(text), checkAddress(text)
	case *Host:
		*t, err = Host(text), checkHost(text)
	case *bool:
		*t, err = parseBool(text)
	case *int:
		*t, err = parseCount(tag, text)
	case *time.Duration:
		*t, err = parseDuration(strings.ReplaceAll(text, " ", ""))
	case *Bytes:
		*t, err = parseBytes(text)
	default:
		panic(fmt.Sprintf("conf: no parser for %T", target))
	}
	return err
}

func checkAETitle(text string) error {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '\\' }) {
		return errors.New("has a character that no AE title may have; use plain ASCII, without backslashes or curly quotes")
	}
	if len(text) > 16 {
		return errors.New("is longer than an AE title may be; use 16 characters at most")
	}
	return nil
}

func checkAddress(text string) error {
	host, port, err := net.SplitHostPort(text)
	if err != nil || strings.Contains(host, "/") || host != "" && checkHost(host) != nil {
		return errors.New(`is not a host and a port; write it as "10.0.0.5:104" or "pacs.example.org:104"`)
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return errors.New("has no valid port; end it with a number up to 65535")
	}
	return nil
}

// A name's last label holds a letter, so that a mistyped address does not pass for a name.
var hostName = regexp.MustCompile(`^([\w-]+\.)*[\w-]*[A-Za-z][\w-]*\.?$`)

func checkHost(text string) error {
	_, notAddress := netip.ParseAddr(text)
	_, notRange := netip.ParsePrefix(text)
	if notAddress != nil && notRange != nil && !hostName.MatchString(text) {
		return errors.New("is not an address, a name or a CIDR range; write it without a port, such as 10.0.0.7, " +
			"cbct.example.org or 10.0.0.0/24")
	}
	return nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("is neither true nor false; write one of those")
}

func parseCount(tag reflect.StructTag, text string) (int, error) {
	least, _ := strconv.Atoi(cmp.Or(tag.Get("min"), "1"))
	most, _ := strconv.Atoi(cmp.Or(tag.Get("max"), "1000"))
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("is not a whole number from %d to %d; write one such as 3", least, most)
	}
	return n, nil
}

func parseDuration(text string) (time.Duration, error) {
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			text = fmt.Sprint(24*days, "h")
		}
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, errors.New("is not a time above zero; write it with a unit, such as 500ms, 5s, 2m, 24h or 30d")
	}
	return duration, nil
}

// A bare number or a comma is refused, because either can be read in two ways.
var sizeWithUnit = regexp.MustCompile(`^[\d.]+ ?[A-Za-z]+$`)

func parseBytes(text string) (Bytes, error) {
	n, err := humanize.ParseBytes(text)
	if err != nil || n == 0 || n > math.MaxInt64 || !sizeWithUnit.MatchString(text) {
		return 0, errors.New("is not a size above zero; write it with a unit, such as 500MB or 4GiB")
	}
	return Bytes(n), nil
}
