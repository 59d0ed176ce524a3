// Package kerberos gets service tickets, from a keytab or a ticket cache, for Kafka and HDFS.
package kerberos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/krberror"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/weir/weir/internal/halt"
)

// longestReuse spares the KDC a login for each connection, yet soon drops a ticket that its service has stopped taking.
const longestReuse = time.Minute

// ErrUnknownService is the KDC's answer for a name that is no service's principal.
var ErrUnknownService = errors.New("the KDC does not know that service: call its host by the name in its principal")

// sessionCiphers are those for which the clients can sign and seal messages.
var sessionCiphers = []int32{
	etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96, etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128,
}

// Login is one user's way to tickets. It reads its file again for each, and so renews nothing.
type Login struct {
	begin func() (*client.Client, grant, error) // gives a ticket-granting ticket
	fix   string

	mu   sync.Mutex
	held map[string]*Ticket // by service
}

// grant is a ticket, and the key that goes with it.
type grant struct {
	ticket messages.Ticket
	key    types.EncryptionKey
}

// Ticket lets its holder in to one service.
type Ticket struct {
	Client  *client.Client // it knows only this ticket, and never calls a KDC
	Service string         // the name to ask Client for: NAME/HOST
	User    string
	Key     types.EncryptionKey

	reuseUntil time.Time
}

// outage marks a failure that waiting may cure, even if the login has never worked.
type outage struct{ error }

// Ticket returns one for NAME/HOST or NAME/HOST@REALM. A refusal halts only until the login has first
// worked: after that, someone is more likely to be replacing a key or a file.
func (l *Login) Ticket(ctx context.Context, service string) (*Ticket, error) {
	var ticket *Ticket
	done := make(chan error, 1)
	go func() { // the library takes no context, though it gives each KDC only 5 s
		l.mu.Lock()
		defer l.mu.Unlock()
		err := ctx.Err()
		if err == nil {
			ticket, err = l.reuseOrFetch(service)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return ticket, err
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting for the Kerberos KDC: %w", ctx.Err())
	}
}

func (l *Login) reuseOrFetch(service string) (*Ticket, error) {
	if ticket := l.held[service]; ticket != nil && time.Now().Before(ticket.reuseUntil) {
		return ticket, nil
	}
	ticket, err := l.fetch(service)
	if err == nil {
		l.held[service] = ticket
		return ticket, nil
	}
	err = fmt.Errorf("cannot get a Kerberos ticket for the service %s: %w", service, explain(err))
	if _, passing := errors.AsType[outage](err); passing || len(l.held) > 0 {
		return nil, err
	}
	return nil, &halt.Error{Kind: halt.Failed, Cause: err, Next: l.fix}
}

func (l *Login) fetch(service string) (*Ticket, error) {
	user, granting, err := l.begin()
	if err != nil {
		return nil, err
	}
	defer user.Destroy() // ends the goroutine that a referral starts
	name, realm, _ := strings.Cut(service, "@")
	home := user.Credentials.Realm()
	_, host, _ := strings.Cut(name, "/")
	if realm = cmp.Or(realm, user.Config.ResolveRealm(host), home); realm != home {
		_, reply, err := user.TGSREQGenerateAndExchange(grantor(realm), home, granting.ticket, granting.key, false)
		if err != nil {
			return nil, err
		}
		granting = grant{reply.Ticket, reply.DecryptedEncPart.Key}
	}
	_, reply, err := user.TGSREQGenerateAndExchange(types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, name), realm, granting.ticket, granting.key, false)
	if err != nil {
		return nil, err
	}
	return newTicket(user, reply)
}

func grantor(realm string) types.PrincipalName {
	return types.NewPrincipalName(nametype.KRB_NT_SRV_INST, "krbtgt/"+realm)
}

// newTicket puts the ticket in a cache of its own, as the protocols' libraries take only a client.
// There it never ends, or a library could fetch another, with a key that we do not have.
func newTicket(user *client.Client, reply messages.TGSRep) (*Ticket, error) {
	encoded, err := reply.Ticket.Marshal()
	if err != nil {
		return nil, err
	}
	realm, now := user.Credentials.Realm(), time.Now()
	entry := &credentials.Credential{Ticket: encoded, Key: reply.DecryptedEncPart.Key, AuthTime: now, EndTime: now.AddDate(100, 0, 0)}
	entry.Server.PrincipalName = grantor(realm) // the library insists on such an entry
	cache := &credentials.CCache{Credentials: []*credentials.Credential{entry}}
	cache.DefaultPrincipal.Realm, cache.DefaultPrincipal.PrincipalName = realm, user.Credentials.CName()
	holder, err := client.NewFromCCache(cache, user.Config)
	return &Ticket{
		Client: holder, Service: reply.Ticket.SName.PrincipalNameString(), User: user.Credentials.UserName() + "@" + realm, Key: entry.Key,
		reuseUntil: now.Add(min(reply.DecryptedEncPart.EndTime.Sub(now)/2, longestReuse)),
	}, err
}

// explain puts the library's errors, which are only text, in plain words.
func explain(err error) error {
	known, ok := errors.AsType[krberror.Krberror](err)
	if !ok {
		return err
	}
	has := func(part string) bool { return strings.Contains(known.Error(), part) }
	detail := known.EText[len(known.EText)-1]
	detail = detail[max(0, strings.LastIndex(detail, "KRB Error")):]
	switch {
	case has("no KDCs defined") || has("any defined KDCs"):
		return errors.New("krb5.conf names no KDC for the realm, whose capitals count")
	case known.RootCause == krberror.NetworkingError:
		return outage{fmt.Errorf("cannot reach the KDC: %s", detail)}
	case has("KRB_AP_ERR_SKEW") || has("KRB_AP_ERR_TKT_NYV") || has("clock skew"):
		return outage{errors.New("this machine's clock is too far from the KDC's: set them both by NTP")}
	case has("KRB_AP_ERR_TKT_EXPIRED") || has("KDC_ERR_NEVER_VALID"):
		return outage{errors.New("the KDC finds that the ticket has expired: run kinit, and check the clocks")}
	case has("KDC_ERR_SVC_UNAVAILABLE"):
		return outage{fmt.Errorf("the KDC is not ready: %s", detail)}
	case has("KDC_ERR_PREAUTH_FAILED") || has("keytab incorrect"):
		return fmt.Errorf("the keytab's key is not the one that the KDC has now (%s)", detail)
	case has("KDC_ERR_C_PRINCIPAL_UNKNOWN"):
		return errors.New("the KDC does not know the user's principal")
	case has("KDC_ERR_S_PRINCIPAL_UNKNOWN"):
		return ErrUnknownService
	default:
		return errors.New(detail)
	}
}
