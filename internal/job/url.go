package job

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// No error here shows any of a URL, or wraps one of url.Parse's, which do.

const (
	sinkFix     = "write a directory, file:///PATH, hdfs://HOST:PORT/PATH, s3://BUCKET/PREFIX, mysql://..., postgres://..., sqlite:PATH, iceberg:WAREHOUSE or stdout"
	registryFix = "write http://HOST:PORT, or https://USER:PASSWORD@HOST"
	ledgerFix   = "write sqlite:PATH, mysql://USER:PASSWORD@HOST:PORT/DATABASE or postgres://USER:PASSWORD@HOST:PORT/DATABASE"
)

var (
	schemePrefix = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+:`) // one letter is a Windows drive
	queryStart   = regexp.MustCompile(`\?[\w-]+=`)

	certificateOption = regexp.MustCompile(`(?i)^ssl[-_]?(ca|rootcert|cert|key)$`)

	brokenURL    = regexp.MustCompile(`^[^/.~][^/]*(?::|//)`) // hdfs//host/x, 10.0.0.1:8020/x
	bareVariable = regexp.MustCompile(`(?:^|/)\$` + variableName)
)

// splitScheme returns the scheme in lower case, or none, and what follows its colon.
func splitScheme(v value) (scheme, rest string, err error) {
	text, err := v.single()
	text = strings.TrimSpace(text)
	prefix := schemePrefix.FindString(text)
	return s3Scheme(strings.ToLower(strings.TrimSuffix(prefix, ":"))), text[len(prefix):], err
}

func parseSinkURL(v value, dir string) (*url.URL, error) {
	scheme, rest, err := splitScheme(v)
	switch {
	case err != nil:
		return nil, err
	case slices.Contains([]string{"sqlite", "mysql", "postgres", "postgresql"}, scheme):
		return parseDatabaseURL(v, dir)
	case bareVariable.MatchString(rest):
		return nil, bracelessVariable(v)
	case scheme == "" && brokenURL.MatchString(rest) && !filepath.IsAbs(rest):
		return nil, v.errorf("sink.url looks like a URL, but does not start with a scheme and ://").Try("%s; for a directory of that name, start with ./", sinkFix)
	case scheme == "" && (rest == "-" || strings.EqualFold(rest, "stdout")):
		return &url.URL{Scheme: "stdout"}, nil
	case scheme == "":
		return parseLocal(v, "file", dir, rest, sinkFix)
	case scheme != "file" && scheme != "hdfs" && scheme != "s3":
		return nil, v.errorf("sink.url has a scheme that Weir does not know").Try(sinkFix)
	}
	u, err := url.Parse(scheme + ":" + rest)
	switch {
	case err != nil || u.Opaque != "" || u.Host+u.Path == "":
		return nil, v.errorf("sink.url is not a valid URL").Try(sinkFix)
	case u.User != nil || connectionString.MatchString(rest):
		return nil, v.errorf("sink.url cannot hold a user or password").Try("remove them; HDFS takes its user from HADOOP_USER_NAME, and S3 its keys from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	case strings.ContainsAny(rest, "?#"):
		return nil, v.errorf("sink.url cannot hold ? or #").Try("write %%3F for ? and %%23 for # in a directory's name")
	case strings.Contains(rest, "{"):
		return nil, placeholderInURL(v)
	case scheme == "s3" && !bucketName.MatchString(u.Host):
		return nil, badBucket(v)
	case scheme == "file" && u.Host == "localhost":
		u.Host = ""
	case scheme == "file" && u.Host != "":
		return nil, v.errorf("sink.url has two slashes after file:, which makes its first directory a host").Try("write file:///PATH, or just the path")
	}
	return &url.URL{Scheme: scheme, Host: u.Host, Path: path.Clean("/" + u.Path)}, nil
}

func placeholderInURL(v value) error {
	return v.errorf("%s cannot hold a {placeholder}", v.name).Try("placeholders belong in sink.path and sink.file")
}

func bracelessVariable(v value) error {
	return v.errorf("%s holds $NAME, which is not expanded", v.name).Try("write ${NAME}")
}

// ParseDatabaseURL reads the URL that a flag gives for a database. A path starts at the working directory.
func ParseDatabaseURL(flag, text string) (*url.URL, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	return parseDatabaseURL(value{shape: scalar, where: flag, name: "the database", text: text}, dir)
}

func parseDatabaseURL(v value, dir string) (*url.URL, error) {
	scheme, rest, err := splitScheme(v)
	switch {
	case err != nil:
		return nil, err
	case scheme == "sqlite" && strings.Contains(rest, ":memory:"):
		return nil, v.errorf("the ledger cannot be in memory: a restart would land everything again").Try(ledgerFix)
	case scheme == "sqlite" && strings.Contains(rest, "?"):
		return nil, v.errorf("SQLite takes no options in %s", v.name).Try("write just sqlite:PATH")
	case scheme == "sqlite", scheme == "" && !strings.ContainsAny(rest, "@=?:") && filepath.Ext(rest) != "":
		if bareVariable.MatchString(rest) {
			return nil, bracelessVariable(v)
		}
		return parseLocal(v, "sqlite", dir, strings.TrimPrefix(rest, "//"), ledgerFix)
	case scheme == "mysql", scheme == "postgres", scheme == "postgresql":
		u, err := parseServerURL(v, strings.Replace(scheme, "postgresql", "postgres", 1), rest, ledgerFix)
		if err != nil {
			return nil, err
		}
		return u, locateCertificates(v, u, dir)
	default:
		return nil, v.errorf("%s does not start with sqlite:, mysql:// or postgres://", v.name).Try(ledgerFix)
	}
}

// locateCertificates gives the files in u's options whole paths, as the job's other files have.
func locateCertificates(v value, u *url.URL, dir string) error {
	options := strings.Split(u.RawQuery, "&")
	for i, option := range options {
		if name, file, _ := strings.Cut(option, "="); certificateOption.MatchString(name) && file != "system" {
			v := value{shape: scalar, where: v.where, name: "the option " + name}
			found, err := parseLocal(v, "file", dir, unescaped(file), "write a file's path")
			if err != nil {
				return err
			}
			options[i] = name + "=" + strings.ReplaceAll(url.QueryEscape(found.Path), "+", "%20") // to PostgreSQL, + is no space
		}
	}
	u.RawQuery = strings.Join(options, "&")
	return nil
}

func parseRegistry(v value) (*url.URL, error) {
	scheme, rest, err := splitScheme(v)
	if err != nil {
		return nil, err
	}
	if scheme != "http" && scheme != "https" {
		return nil, v.errorf("%s does not start with http:// or https://", v.name).Try(registryFix)
	}
	u, err := parseServerURL(v, scheme, rest, registryFix)
	if err == nil && (u.Hostname() == "" || strings.Contains(u.Host, ",")) {
		return nil, v.errorf("%s needs one host", v.name).Try(registryFix)
	}
	return u, err
}

// ParseRegistry reads a schema registry's URL from the flag of that name.
func ParseRegistry(text string) (*url.URL, error) {
	return parseRegistry(value{shape: scalar, where: "--registry", name: "the registry", text: text})
}

// parseFile returns the whole path of a file that the job names.
func parseFile(v value, dir string) (string, error) {
	name, err := v.single()
	if err != nil {
		return "", err
	}
	u, err := parseLocal(v, "file", dir, strings.TrimSpace(name), "write a file's path")
	if err != nil {
		return "", err
	}
	return u.Path, nil
}

// parseServerURL takes everything before the last @ for the user and password.
// Left to url.Parse, a password with / or # would become the host or the path,
// and so reach the logs.
func parseServerURL(v value, scheme, rest, fix string) (*url.URL, error) {
	rest, hasSlashes := strings.CutPrefix(rest, "//")
	at := strings.LastIndexByte(rest, '@')
	login := rest[:max(at, 0)]
	if queryStart.MatchString(login) {
		return nil, v.errorf("%s has an @ after a ?, so it is unclear where its host starts", v.name).Try("write %%40 for @ in an option, and %%3F for ? in a password")
	}
	u, err := url.Parse(scheme + "://" + rest[at+1:])
	switch {
	case err != nil || !hasSlashes || strings.Contains(rest[at+1:], "#") || strings.Contains(u.Host, "("):
		return nil, v.errorf("%s is not a valid URL", v.name).Try("%s, in quotes if it holds a space", fix)
	case scheme == "mysql" && (u.Hostname() == "" || strings.Trim(u.Path, "/") == ""):
		return nil, v.errorf("%s needs a host and a database", v.name).Try(ledgerFix)
	}
	if user, password, ok := strings.Cut(login, ":"); ok {
		u.User = url.UserPassword(unescaped(user), unescaped(password))
	} else if user != "" {
		u.User = url.User(unescaped(user))
	}
	return u, nil
}

// unescaped decodes text that is percent-encoded. Text with a stray % cannot be, and stays as it is.
func unescaped(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// parseLocal reads a path, which starts at dir or, after ~/, at the user's home.
func parseLocal(v value, scheme, dir, name, fix string) (*url.URL, error) {
	switch {
	case name == "" || strings.ContainsAny(name, "\x00\n") || connectionString.MatchString(name):
		return nil, v.errorf("%s is neither a path nor a valid URL", v.name).Try("%s", fix)
	case strings.Contains(name, "{"):
		return nil, placeholderInURL(v)
	case name == "~" || strings.HasPrefix(name, "~/"):
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, v.errorf("%s starts with ~, but %v", v.name, err).Try("write the whole path")
		}
		name = filepath.Join(home, name[1:])
	}
	return localURL(scheme, dir, name), nil
}

func localURL(scheme, dir, name string) *url.URL {
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	return &url.URL{Scheme: scheme, Path: filepath.ToSlash(filepath.Clean(name))}
}
