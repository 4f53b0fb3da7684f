package profile

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/pprof/driver"
)

// A Viewer is pprof's web interface, on an address that only this machine can reach.
type Viewer struct{ net.Listener }

// Listen takes the address at once, so that a bad one costs no measuring.
func Listen(address string) (Viewer, error) {
	local, err := loopback(address)
	if err != nil {
		return Viewer{}, err
	}
	listener, err := net.Listen("tcp", local.String())
	if err != nil {
		return Viewer{}, fmt.Errorf("%w; choose another port, or :0 for a free one", err)
	}
	return Viewer{listener}, nil
}

// loopback reads [HOST]:PORT, and looks up no name.
func loopback(address string) (netip.AddrPort, error) {
	host, portText, _ := net.SplitHostPort(address) // a failure leaves no port
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("%q is not an address; give one such as :8080, or :0 for a free port", address)
	}
	ip, ok := loopbackHost(host)
	if !ok {
		return netip.AddrPort{}, fmt.Errorf("%q is not a loopback address, and the viewer shows this machine's files to whoever reaches it; give :%d, and forward that port with ssh -L", host, port)
	}
	return netip.AddrPortFrom(ip, uint16(port)), nil
}

func loopbackHost(host string) (netip.Addr, bool) {
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	ip, err := netip.ParseAddr(host)
	return ip, err == nil && ip.IsLoopback()
}

// Serve shows a profile until ctx ends, with a root in the flame graph for each cell.
func (v Viewer) Serve(ctx context.Context, path string, openBrowser bool, tell func(string)) error {
	path, err := filepath.Abs(path) // so that pprof cannot take it for a flag or a URL
	if err != nil {
		return err
	}
	return driver.PProf(&driver.Options{
		Flagset: &flags{FlagSet: flag.NewFlagSet("pprof", flag.ContinueOnError), args: []string{"-http", v.Addr().String(), "-symbolize", "none", "-tagroot", "cell", path}},
		UI:      console{tell, openBrowser},
		HTTPServer: func(args *driver.HTTPServerArgs) error {
			server := &http.Server{Handler: pages(args.Handlers), ReadHeaderTimeout: time.Minute}
			defer context.AfterFunc(ctx, func() { _ = server.Close() })() // Serve returns, whatever Close does
			if err := server.Serve(v); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		},
	})
}

type pages map[string]http.Handler

// ServeHTTP refuses a request for another host, which is a web page whose name was pointed here.
func (p pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host, _, err := net.SplitHostPort(r.Host)
	if err != nil {
		host = strings.Trim(r.Host, "[]")
	}
	if _, ok := loopbackHost(host); !ok {
		http.Error(w, "the viewer answers only to localhost", http.StatusForbidden)
	} else if page := p[r.URL.Path]; page != nil {
		page.ServeHTTP(w, r)
	} else {
		http.NotFound(w, r)
	}
}

// flags give the driver its arguments in place of the program's.
type flags struct {
	*flag.FlagSet
	args []string
}

func (f *flags) StringList(name, value, usage string) *[]*string {
	return &[]*string{f.String(name, value, usage)}
}
func (*flags) ExtraUsage() string   { return "" }
func (*flags) AddExtraUsage(string) {}

func (f *flags) Parse(func()) []string {
	if f.FlagSet.Parse(f.args) != nil {
		return nil // which the driver reports
	}
	return f.Args()
}

// A console passes the driver's messages on.
type console struct {
	tell    func(string)
	browser bool
}

func (c console) Print(args ...any)                 { c.tell(strings.TrimSpace(fmt.Sprint(args...))) }
func (c console) PrintErr(args ...any)              { c.Print(args...) }
func (c console) WantBrowser() bool                 { return c.browser }
func (console) ReadLine(string) (string, error)     { return "", io.EOF }
func (console) IsTerminal() bool                    { return false }
func (console) SetAutoComplete(func(string) string) {}
