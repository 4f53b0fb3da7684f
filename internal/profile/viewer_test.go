package profile

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestOnlyLoopbackAddressesAreRead(t *testing.T) {
	for address, want := range map[string]string{
		":0": "127.0.0.1:0", "LocalHost:80": "127.0.0.1:80", "[::1]:8080": "[::1]:8080",
		"0.0.0.0:80": "", "[::]:80": "", "192.0.2.1:80": "", "localhost.example:80": "", "8080": "", ":65536": "", "": "",
	} {
		if got, err := loopback(address); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q gave %v, %v", address, got, err)
		}
	}
}

func TestPagesAnswerOnlyToLocalNames(t *testing.T) {
	served := pages{"/top": http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}
	for url, want := range map[string]int{"localhost:1/top": 200, "[::1]/top": 200, "localhost/none": 404, "site.example:1/top": 403} {
		reply := httptest.NewRecorder()
		if served.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "http://"+url, nil)); reply.Code != want {
			t.Errorf("%s gave %d", url, reply.Code)
		}
	}
}
