package kerberos

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
)

const maxIncludes = 100 // files in all, which also ends a cycle

// includable matches the names that includedir takes from a folder.
var includable = regexp.MustCompile(`^[\w-]+$|^[^.].*\.conf$`)

// Realms says where the KDCs are.
type Realms struct {
	settings map[string]string // of [libdefaults]
	kdcs     map[string][]string
	domains  config.DomainRealm
	files    int
}

func newRealms() *Realms {
	return &Realms{settings: map[string]string{}, kdcs: map[string][]string{}, domains: config.DomainRealm{}}
}

// ReadRealms reads the krb5.conf at path or, if that is empty, those in KRB5_CONFIG or /etc/krb5.conf.
// The library's reader follows no includes, and refuses settings that Red Hat's file has.
func ReadRealms(path string) (*Realms, error) {
	r := newRealms()
	var absent error
	for _, file := range filepath.SplitList(cmp.Or(path, os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")) {
		if _, err := os.Stat(file); err != nil {
			absent = err
		} else if err := r.read(file); err != nil {
			return nil, err
		}
	}
	if r.files == 0 {
		return nil, absent
	}
	return r, nil
}

func (r *Realms) read(path string) error {
	if r.files++; r.files > maxIncludes {
		return fmt.Errorf("%s: more than %d files are included", path, maxIncludes)
	}
	data, err := readFile(path)
	if err != nil {
		return err
	}
	includes, err := r.parse(string(data))
	if err != nil {
		return fmt.Errorf("%s is not a krb5.conf: %w", path, err)
	}
	for _, include := range includes {
		if err := r.include(include); err != nil {
			return err
		}
	}
	return nil
}

func (r *Realms) include(path string) error {
	entries, err := os.ReadDir(path)
	if err != nil { // it is not a folder
		return r.read(path)
	}
	for _, entry := range entries {
		if includable.MatchString(entry.Name()) && !entry.IsDir() {
			if err := r.read(filepath.Join(path, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// parse takes in one file's settings, and returns what it includes. Of two values, the first counts.
func (r *Realms) parse(text string) (includes []string, _ error) {
	var within []string // the section, then the names of the open braces
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		key, value, assigns := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), firstWord(value)
		switch word := firstWord(line); {
		case line == "" || line[0] == '#' || line[0] == ';' || line == "{":
		case word == "include" || word == "includedir":
			includes = append(includes, strings.TrimSpace(strings.TrimPrefix(line, word)))
		case line[0] == '[':
			within = []string{strings.Trim(word, "[]*")}
		case line[0] == '}' && len(within) > 1:
			within = within[:len(within)-1]
		case !assigns || within == nil:
			return nil, fmt.Errorf("line %d is no [section], and no NAME = VALUE within one", i+1)
		case value == "{" || value == "" && within[0] == "realms" && len(within) == 1:
			within = append(within, key)
		case slices.Equal(within, []string{"libdefaults"}):
			r.settings[key] = cmp.Or(r.settings[key], value)
		case slices.Equal(within, []string{"domain_realm"}):
			r.domains[strings.ToLower(key)] = cmp.Or(r.domains[strings.ToLower(key)], value)
		case within[0] == "realms" && len(within) == 2 && key == "kdc":
			r.kdcs[within[1]] = append(r.kdcs[within[1]], withPort(value))
		}
	}
	return includes, nil
}

func firstWord(text string) string {
	for word := range strings.FieldsSeq(text) {
		return strings.Trim(word, `"`)
	}
	return ""
}

func withPort(kdc string) string {
	kdc = strings.TrimPrefix(kdc, "tcp/")
	if _, _, err := net.SplitHostPort(kdc); err == nil {
		return kdc
	}
	return net.JoinHostPort(strings.Trim(kdc, "[]"), "88")
}

// config returns a copy for one login, since the library shuffles the KDCs in place.
func (r *Realms) config() *config.Config {
	c := config.New()
	c.DomainRealm = r.domains
	c.LibDefaults.DefaultRealm = r.settings["default_realm"]
	c.LibDefaults.DNSLookupKDC = !slices.Contains([]string{"false", "no", "n", "nil", "off", "0"}, strings.ToLower(r.settings["dns_lookup_kdc"]))
	c.LibDefaults.DefaultTGSEnctypeIDs = sessionCiphers
	if limit, err := strconv.Atoi(r.settings["udp_preference_limit"]); err == nil {
		c.LibDefaults.UDPPreferenceLimit = limit
	}
	for realm, kdcs := range r.kdcs {
		c.Realms = append(c.Realms, config.Realm{Realm: realm, KDC: slices.Clone(kdcs)})
	}
	return c
}
