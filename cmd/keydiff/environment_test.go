package main

import "testing"

func TestExpandEnvironment(t *testing.T) {
	t.Setenv("SECRET", "p@s/s #&+")
	t.Setenv("HOST", "db:5432")
	t.Setenv("URL", "postgres://u:p@db/shop")
	const encoded = "p%40s%2Fs%20%23%26%2B"
	for text, want := range map[string]string{
		"postgres://u:${SECRET}@${HOST}/shop#t":      "postgres://u:" + encoded + "@db:5432/shop#t",
		"postgres://${HOST}/shop?password=${SECRET}": "postgres://db:5432/shop?password=" + encoded,
		"${URL}#orders":                  "postgres://u:p@db/shop#orders",
		"dumps/${SECRET}.csv":            "dumps/p@s/s #&+.csv",
		"select $1, '$HOST', '$${HOST}'": "select $1, '$HOST', '${HOST}'",
		`exec:load --token "${SECRET}"`:  `exec:load --token "${SECRET}"`,
	} {
		if got, err := expandEnvironment(text); got != want || err != nil {
			t.Errorf("%s became %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"128MB": 128 << 20, "128m": 128 << 20, "128 MiB": 128 << 20, "1.5GB": 3 << 29, "4096": 4096,
		"": 0, "0": 0, "-1GB": 0, "lots": 0, "50%": 0,
	} {
		if got, err := parseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gave %d, %v; want %d", text, got, err, want)
		}
	}
}
