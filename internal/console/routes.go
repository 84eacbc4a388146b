package console

import (
	"net/http"
	"slices"

	"dentinel/internal/console/account"
	"dentinel/internal/console/api"
	"dentinel/internal/node/admin"
)

// access is the roles that may use a route. Without any, the route needs no login.
type access []account.Role

var (
	public         access
	everyone       = access{account.Administrator, account.Reporter, account.Viewer}
	staff          = access{account.Administrator, account.Reporter}
	reporters      = access{account.Reporter}
	administrators = access{account.Administrator}
)

func (a access) admits(role account.Role) bool { return slices.Contains(a, role) }

// actionAccess lets a reporter retract or resend the reports that they answer for. The other actions need an
// administrator.
var actionAccess = map[admin.Action]access{
	admin.Sign:  reporters,
	admin.Retry: staff, admin.Resend: staff, admin.Retract: staff,
	admin.Complete: administrators, admin.Release: administrators, admin.Reanalyze: administrators,
	admin.Delete: administrators, admin.ConfirmIdentity: administrators, admin.CorrectIdentity: administrators,
	admin.SkipMessage: administrators,
}

type route struct {
	method, path string
	access       access
	handle       func(*request) error
}

const get, post, put, del = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete

func (c *console) pageRoutes() []route {
	routes := []route{
		{get, "/static/{name}", public, serveAsset},
		{get, "/login", public, c.loginPage},
		{post, "/login", public, c.signIn},
		{get, oidcPath, public, c.beginOIDC},
		{get, oidcPath + "/callback", public, c.finishOIDC},
		{post, "/logout", everyone, c.signOut},
		{get, "/session", everyone, func(r *request) error { return r.noContent(nil) }},
		{get, "/password", everyone, c.passwordPage},
		{post, "/password", everyone, c.changePassword},
		{get, "/account", everyone, c.ownAccountPage},
		{post, "/tokens", everyone, c.addToken},
		{post, "/tokens/{id}/revoke", everyone, c.revokeToken},

		{get, "/{$}", everyone, home},
		{get, "/studies", everyone, c.studiesPage},
		{get, "/studies/{id}", everyone, c.studyPage},
		{get, "/studies/{id}/panorama", everyone, c.panorama},
		{get, "/studies/{id}/slice", everyone, c.slice},
		{get, "/studies/{id}/frame", everyone, c.frame},
		{get, "/studies/{id}/planning", everyone, c.planningPage},
		{get, "/studies/{id}/plan", everyone, c.planStrip},
		{get, "/studies/{id}/key-images/{name}", everyone, c.keyImage},
		{get, "/studies/{id}/files/{name}", everyone, c.download},
		{post, "/studies/{id}/retract", actionAccess[admin.Retract], c.retractFromPage},
		{post, "/studies/{id}/delete", actionAccess[admin.Delete], c.deleteFromPage},
		{post, "/studies/{id}/correct-identity", actionAccess[admin.CorrectIdentity], c.correctIdentityFromPage},
		{get, "/conflicts", administrators, c.conflictsPage},
		{get, "/fetch", administrators, c.fetchPage},
		{post, "/fetch", administrators, c.fetchFromPage},
		{post, "/fetch/{id}/cancel", administrators, c.cancelFetchFromPage},

		{get, "/worklist", everyone, c.worklistPage},
		{get, "/studies/{id}/review", reporters, c.reviewPage},
		{post, "/studies/{id}/review", reporters, c.correctFromPage},
		{get, "/studies/{id}/presence", reporters, c.presence},
		{post, "/studies/{id}/phrases", reporters, c.changePhrases},
		{post, "/studies/{id}/sign", reporters, c.signFromPage},
		{get, "/acceptance", everyone, c.acceptancePage},

		{get, "/delivery", everyone, c.deliveryPage},
		{post, "/delivery/pause", administrators, c.pauseFromPage},
		{post, "/delivery/abandon", administrators, c.abandonFromPage},
		{get, "/peers", administrators, c.peersPage},
		{post, "/peers/allow", administrators, c.allowFromPage},
		{get, "/peers/modality", administrators, c.modalityPage},
		{post, "/peers/modality", administrators, c.saveModalityFromPage},
		{post, "/peers/modality/echo", administrators, echoFromPage(c.Peers.EchoModality)},
		{post, "/peers/modality/remove", administrators, removeFromPage(c.Peers.RemoveModality)},
		{get, "/peers/destination", administrators, c.destinationPage},
		{post, "/peers/destination", administrators, c.saveDestinationFromPage},
		{post, "/peers/destination/echo", administrators, echoFromPage(c.Peers.EchoDestination)},
		{post, "/peers/destination/remove", administrators, removeFromPage(c.Peers.RemoveDestination)},

		{get, "/accounts", administrators, c.accountsPage},
		{post, "/accounts", administrators, c.addAccountFromPage},
		{post, "/accounts/{name}", administrators, c.updateAccountFromPage},
		{post, "/accounts/{name}/reset", administrators, c.resetAccountFromPage},
		{get, "/audit", administrators, c.auditPage},
		{get, "/audit.csv", administrators, c.exportAudit},
	}
	for action := range plainActions {
		routes = append(routes, route{post, "/studies/{id}/" + string(action), actionAccess[action], c.actFromPage(action)})
	}
	return routes
}

// apiRoutes lie below api.Prefix. A test holds openapi.yaml to them.
func (c *console) apiRoutes() []route {
	routes := []route{
		{get, "/openapi.yaml", everyone, serveOpenAPI},
		{get, "/me", everyone, func(r *request) error { return r.json(r.user, nil) }},
		{get, "/status", everyone, func(r *request) error { return r.json(c.Node.Status(r.Context())) }},
		{put, "/delivery", administrators, c.pause},

		{get, "/jobs", everyone, c.listJobs},
		{get, "/jobs/{id}", everyone, c.getJob},
		{del, "/jobs/{id}", actionAccess[admin.Delete], c.deleteJob},
		{post, "/jobs/{id}/retract", actionAccess[admin.Retract], c.retractJob},
		{post, "/jobs/{id}/correct-identity", actionAccess[admin.CorrectIdentity], c.correctJobIdentity},
		{get, "/jobs/{id}/files/{name}", everyone, c.download},
		{get, "/jobs/{id}/record", everyone, c.getRecord},
		{get, "/jobs/{id}/review", reporters, c.getDraft},
		{post, "/jobs/{id}/review", reporters, c.correctDraft},
		{post, "/jobs/{id}/sign", reporters, c.signDraft},
		{get, "/acceptance", everyone, func(r *request) error { return r.json(c.reviews.Rates(r.Context())) }},

		{get, "/fetches", administrators, func(r *request) error { return r.json(c.Fetches.List(r.Context())) }},
		{post, "/fetches", administrators, c.postFetch},
		{post, "/fetches/{id}/cancel", administrators, func(r *request) error { return r.noContent(c.cancelFetch(r)) }},

		{get, "/modalities", administrators, func(r *request) error { return r.json(c.Peers.Modalities(r.Context())) }},
		{put, "/modalities/{name}", administrators, c.putModality},
		{del, "/modalities/{name}", administrators, changePeer(c.Peers.RemoveModality)},
		{post, "/modalities/{name}/echo", administrators, echoPeer(c.Peers.EchoModality)},
		{get, "/destinations", administrators, func(r *request) error { return r.json(c.Peers.Destinations(), nil) }},
		{put, "/destinations/{name}", administrators, c.putDestination},
		{del, "/destinations/{name}", administrators, changePeer(c.Peers.RemoveDestination)},
		{post, "/destinations/{name}/echo", administrators, echoPeer(c.Peers.EchoDestination)},
		{post, "/destinations/{name}/abandon", administrators, changePeer(c.Peers.Abandon)},
		{get, "/rejections", administrators, func(r *request) error { return r.json(c.Peers.Rejections(), nil) }},
		{post, "/rejections/allow", administrators, c.allowCaller},

		{get, "/accounts", administrators, func(r *request) error { return r.json(c.accounts.List(), nil) }},
		{post, "/accounts", administrators, c.postAccount},
		{put, "/accounts/{name}", administrators, c.putAccount},
		{post, "/accounts/{name}/reset", administrators, func(r *request) error { return r.json(c.resetAccount(r)) }},
		{get, "/audit", administrators, c.listAudit},
		{get, "/audit.csv", administrators, c.exportAudit},

		{post, "/patients/find", administrators, c.findPatient},
		{post, "/patients/export", administrators, c.exportPatient},
		{post, "/patients/erase", administrators, c.erasePatient},
		{get, "/backup", administrators, c.getBackup},
		{get, "/signed-records", administrators, stream("signed.zip", "application/zip", c.reviews.ExportSigned)},
	}
	for action := range plainActions {
		routes = append(routes, route{post, "/jobs/{id}/" + string(action), actionAccess[action], c.actOnJob(action)})
	}
	return routes
}

func (c *console) handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range c.pageRoutes() {
		mux.Handle(route.method+" "+route.path, c.guard(route))
	}
	for _, route := range c.apiRoutes() {
		mux.Handle(route.method+" "+api.Prefix+route.path, c.guard(route))
	}
	mux.Handle("/", c.guard(route{access: everyone, handle: func(r *request) error {
		if r.isAPI() {
			return notFound("there is no route %s %s; see %s/openapi.yaml", r.Method, r.URL.Path, api.Prefix)
		}
		return notFound("there is no page at this address")
	}}))
	return mux
}
