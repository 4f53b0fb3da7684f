package redact

import "testing"

func TestCredentialsAreHiddenAndOtherTextIsNot(t *testing.T) {
	t.Setenv("HF_TOKEN", "hf_abcdef")
	for text, want := range map[string]string{
		"openai:https://me:pw@host/v1?api_key=abc&x=1":                    "openai:https://REDACTED@host/v1?api_key=REDACTED&x=1",
		"serve --api-key 'a b' --hf-token=x -hft y -t 4":                  "serve --api-key REDACTED --hf-token=REDACTED -hft REDACTED -t 4",
		"VLLM_API_KEY=abc DRAFT=2 MY_SECRET=x":                            "VLLM_API_KEY=REDACTED DRAFT=2 MY_SECRET=REDACTED",
		"Authorization: Bearer sk-123456":                                 "Authorization: Bearer REDACTED",
		"401 for hf_abcdef and given-secret":                              "401 for REDACTED and REDACTED",
		"--tokens 64 --api-key-file f MAX_TOKENS=9 monkey=1 a token is 4": "--tokens 64 --api-key-file f MAX_TOKENS=9 monkey=1 a token is 4",
	} {
		if got := Credentials(text, "given-secret"); got != want || Credentials(got) != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
