package dimse

import "slices"

// negotiate answers every proposed context, and returns the accepted ones beside the answer.
func (s Services) negotiate(request *associate) (*associate, []presentationContext) {
	answer := newAssociate(request.called, request.calling)
	var accepted []presentationContext
	for _, proposal := range request.contexts {
		wanted, stated := request.role(proposal.class)
		context, result := s.choose(proposal, wanted)
		if result != contextAccepted {
			// The syntax of a rejected context means nothing, but some peers fail without one.
			answer.contexts = append(answer.contexts, contextItem{
				id: proposal.id, result: result, syntaxes: []string{implicitLittle},
			})
			continue
		}
		accepted = append(accepted, context)
		answer.contexts = append(answer.contexts, contextItem{id: proposal.id, syntaxes: []string{context.syntax}})
		if _, answered := answer.role(proposal.class); stated && !answered {
			answer.roles = append(answer.roles, role{proposal.class, context.serve, context.use})
		}
	}
	return answer, accepted
}

func (s Services) choose(proposal contextItem, wanted role) (presentationContext, byte) {
	context := presentationContext{id: proposal.id, class: proposal.class}
	var usable []string
	switch {
	case isService(proposal.class):
		if !s.offers(proposal.class) {
			return context, contextClassRejected
		}
		if !wanted.scu {
			return context, contextUserRejection
		}
		context.serve, usable = true, native(proposal.syntaxes)
	case wanted.scp && s.Query != nil && IsStorageClass(proposal.class):
		// The peer will receive objects by C-GET. A native syntax is preferred, because any object can be sent in one.
		if usable = native(proposal.syntaxes); usable == nil {
			usable = slices.DeleteFunc(slices.Clone(proposal.syntaxes), mayBeLossy)
		}
		context.use = true
		context.serve = wanted.scu && len(s.storable(proposal.class, usable[:min(1, len(usable))])) > 0
	case !wanted.scu:
		return context, contextUserRejection
	default:
		context.serve, usable = true, s.storable(proposal.class, proposal.syntaxes)
		if usable == nil && s.storable(proposal.class, nativeSyntaxes) == nil {
			return context, contextClassRejected
		}
	}
	if len(usable) == 0 {
		return context, contextSyntaxRejected
	}
	context.syntax = usable[0]
	return context, contextAccepted
}

// serviceClasses gives the SOP class of each request but C-STORE.
var serviceClasses = map[int]string{
	cEcho: verification, cFind: studyRootFind, cMove: studyRootMove, cGet: studyRootGet, nAction: commitment,
}

func isService(class string) bool {
	for _, service := range serviceClasses {
		if class == service {
			return true
		}
	}
	return false
}

func (s Services) offers(service string) bool {
	switch service {
	case verification:
		return true
	case commitment:
		return s.Commit != nil
	}
	return s.Query != nil
}

func native(proposed []string) (usable []string) {
	for _, syntax := range nativeSyntaxes {
		if slices.Contains(proposed, syntax) {
			usable = append(usable, syntax)
		}
	}
	return usable
}

// storable keeps the sender's order, which tends to begin with the syntax that its file has, but puts lossy ones last.
func (s Services) storable(class string, proposed []string) []string {
	var exact, lossy []string
	for _, syntax := range proposed {
		switch {
		case s.Store == nil || !s.Store.Accepts(class, syntax):
		case mayBeLossy(syntax):
			lossy = append(lossy, syntax)
		default:
			exact = append(exact, syntax)
		}
	}
	return append(exact, lossy...)
}
