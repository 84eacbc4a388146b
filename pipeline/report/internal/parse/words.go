package parse

import (
	"sync"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// The roles that only the parser knows.
const (
	region     lex.Role = lex.SharedRoles + iota // a quadrant, or "the molar area"
	landmark                                     // "distal to": the teeth after it only locate something
	denial                                       // "not"
	doubt                                        // "possible"
	likelihood                                   // "probable"
	unjudged                                     // "not assessable"
	plan                                         // advice, a plan or a question, which states nothing
	scanWord                                     // "the acquisition"
	degree
	normality
	otherFinding // one that has no label
	verb
	heading
)

// The cues that only the parser knows.
const (
	bareCrown   lex.Cue = "crown, perhaps natural"
	pontic      lex.Cue = "pontic"
	postAndCore lex.Cue = "post and core"
	apical      lex.Cue = "apical"
	boneLoss    lex.Cue = "bone loss"
	fracture    lex.Cue = "fracture"
	thickening  lex.Cue = "thickening"
	distal      lex.Cue = "distal"
	between     lex.Cue = "between"
	aside       lex.Cue = "aside" // the heading of a section that holds no findings
)

// A severity is the sense of a word such as "mild". Item.Degree spells it the same.
type severity string

const (
	mild     severity = "mild"
	moderate severity = "moderate"
	severe   severity = "severe"
)

var parserLexicon = sync.OnceValue(func() *lex.Lexicon {
	return lex.NewLexicon(lex.Articles, lex.WithTableWords(parserEntries, readByRule...))
})

// readByRule are the labels and measurements that need no entry, because the parser infers them from other words
// or from a unit, or does not read them.
var readByRule = []lex.Sense{
	evidence.LesionRelated, evidence.AtrophyMaxilla, evidence.AtrophyMandible, evidence.AtrophySevere,
	evidence.BoneLoss, lex.BridgeSpan, lex.WholeLength, lex.Angle, lex.Resolution,
}

var parserEntries = []lex.Entry{
	{lex.Adjective, lex.Absence, `missing|absent|absence|lack|lacking|lacks`},
	{lex.Adjective, evidence.Missing,
		`agenesis|agenetic|extracted|extraction[s]|avuls*|lost|loss of (tooth|teeth|element[s])|exodont*|
		post extracti* [socket[s]|site[s]|alveol*]|(empty|healing) socket[s]|tooth loss|[has|have] been removed|
		(previously|surgically) removed|
		no longer present|not (present|found) in [dental] arch`},
	{
		lex.Adjective, lex.Edentulous,
		`edentul*|toothless|edentia|no [natural|residual] (teeth|dental elements) [are] (remain|present|left)|
		absence of all [dental] (teeth|elements)`,
	},
	{
		lex.Adjective, lex.Ridge,
		`edentul*
		(area[s]|region[s]|ridge[s]|site[s]|saddle[s]|space[s]|span[s]|sector[s]|zone[s]|segment[s]|gap[s]|crest[s]|alveolar|
		portion[s])`,
	},
	{lex.Noun, lex.ImplantCrown,
		`implant [-|/] (prosthe*|supported prosthe*|supported bridge[s]|supported [fixed] rehabilitation[s]|borne prosthe*)
		[rehabilitation[s]|restoration[s]]|
		implant supported (fixed|full arch) (prosthe*|bridge[s])`},
	{
		lex.Noun, evidence.Implant,
		`implant[s]|fixture[s]|implant (fixture[s]|screw[s]|rehabilitation[s]|supported|retained|borne)|endosseous screw[s]`,
	},
	{lex.Noun, evidence.Crown,
		`(prosthetic|ceramic|metal|metallic|zirconia|porcelain|gold|pfm|full coverage|artificial|temporary|provisional)
		(crown[s]|cap[s]|capsule[s])|
		crown restoration[s]|full coverage restoration[s]|capsule[s]|
		prosthetic (reconstruction|restoration|coverage)[s] of [respective|related|its|their] crown[s]|
		prosthetic (coronal|crown) (reconstruction|restoration|rehabilitation)[s]|
		[prosthetically] (restored|rehabilitated) (with|by) [prosthetic] crown[s]`},
	{lex.Adjective, evidence.Crown, `crowned|capped`},
	{lex.Noun, bareCrown, `crown[s]`},
	{lex.Noun, pontic, `pontic[s]|(cantilever|intermediate|extension|suspended) (element[s]|unit[s]|pontic[s])`},
	{lex.Noun, evidence.ProsthesisRelated,
		`bridge*|prosthes(is|es)|
		prosthetic
		(restoration|rehabilitation|reconstruction|element|work|device|structure|abutment|appliance|treatment|artifact|
		artefact|framework|superstructure)[s]|
		fixed [partial] denture[s]|fpd|overdenture[s]|abutment[s]`},
	{
		lex.Adjective, evidence.ProsthesisRelated,
		`prosthetically (restored|rehabilitated|treated|loaded|reconstructed)|prostheti(z|s)ed|prosthesi(z|s)ed`,
	},
	{lex.Noun, evidence.EndodonticTreatment,
		`endodont*|endodont* (treat*|therap*|filling[s]|obturation[s]|material[s]|retreat*) [material[s]]|endo|rct|rcf|
		devitali*|gutta percha|
		(root|root canal|canal|endocanal*|intracanal*|canalar|retrograde)
		(filling[s]|treatment[s]|therap*|obturation[s]|retreatment[s]|sealer) [material[s]]|
		root canal[s] (are|is) (filled|obturated)|apicoectom*|apicectom*`},
	{
		lex.Adjective, evidence.EndodonticTreatment,
		`endodontically [treated|filled|retreated]|treated endodontically|root [canal] (filled|treated)|obturated|
		devitali(z|s)ed`,
	},
	{lex.Noun, evidence.Restoration,
		`restoration[s]|filling[s]|obturation[s]|amalgam[s]|composite[s]|inlay[s]|onlay[s]|reconstruction[s]|
		(conservative|restorative) [dental] [treatment[s]|therap*|care|work|material[s]]|
		(reconstruction|restoration)[s] of crown[s] [of]|(crown|coronal) reconstruction[s]`},
	{
		lex.Adjective, evidence.Restoration,
		`restored|filled|reconstructed|conservatively (treated|restored)|treated conservatively`,
	},
	{lex.Noun, postAndCore, `post[s] [and|&] core[s]`},
	{
		lex.Noun, evidence.Post,
		`[root canal|root|endodontic|endocanal*|intracanal*|intraradicular] (post[s]|dowel[s])|
		(root canal|endodontic|endocanal*|intracanal*|intraradicular) pin[s]|post (retained|supported)`,
	},
	{
		lex.Noun, evidence.Appliance,
		`orthodontic (appliance|bracket|band|wire|archwire|retainer|device)[s]|bracket[s]|braces|archwire[s]|
		fixed appliance[s]|(bonded|fixed|lingual|wire) retainer[s]`,
	},
	{
		lex.Noun, evidence.RootlessTooth,
		`[rootless] (denture|template|denture or template) (tooth|teeth)|rootless (tooth|teeth)|
		(scan|scanning|radiographic|radiological|radiopaque) (template|stent|guide)[s] [tooth|teeth]`,
	},
	{lex.Adjective, evidence.Impacted,
		`impacted|impaction[s]|semi(impact*|inclu*|erupted|retained)|semi (impact*|inclu*|erupted|retained)|d(y|i)sodont*|
		unerupted|malerupted|embedded|
		(not|non|not yet|not fully|not completely|partially|partly|incompletely) erupted|
		(partial|incomplete|failed) eruption|
		(bony|bone|osseous|mucosal|osteomucosal|submucosal|intraosseous) (inclusion|retention)|
		(included|retained) (in|within) [maxillary|mandibular|alveolar] bone|retained`},
	{
		lex.Noun, evidence.Caries,
		`caries|carious [lesion[s]|process*|cavit*]|cariogenic [lesion[s]]|decay|cavitation[s]|(coronal|crown) radiolucenc*`,
	},
	{lex.Adjective, evidence.Caries, `decayed`},
	{
		lex.Noun, evidence.RootRemnant,
		`(root|radicular) (remnant|residue|fragment|stump|rest|remain|residual)[s]|
		(residual|retained|remaining) (root[s]|radicular) [fragment[s]|tip[s]|remnant[s]]|remnant[s]|roots retained`,
	},
	{
		lex.Noun, evidence.RootFracture,
		`(root|radicular) fracture[s]|fractured root[s]|
		fracture[s] [line[s]] (of|in|through|along) [mesial|distal|palatal|buccal|mesiobuccal] root[s]|
		root[s] (is|are) fractured|vrf`,
	},
	{lex.Noun, fracture, `fracture[s]|fractured`},

	{lex.Noun, lex.ApicalLesion,
		`(periapical|apical|periradicular|peri apical|endo periodontal|endoperiodontal|endo perio|endodontic)
		(lesion[s]|patholog*|periodontitis|abscess*|inflammat*|disease|process*|reaction[s])|
		granuloma*|lesion[s] of endodontic origin`},
	{lex.Noun, evidence.OsteolyticLesion,
		`osteoly*|lytic|radiolucen*|radio lucen*|radiotranspar*|lucenc*|hypoden*|rarefaction[s]|rarefying|osteoraref*|
		osteo raref*|
		cyst[s]|cystic|keratocyst*|ameloblastoma`},
	{lex.Noun, evidence.OsteoscleroticLesion,
		`osteosclero*|osteo sclero*|sclerotic|sclerosis|osteocondens*|osteo condens*|condensing [osteitis]|osteoaddens*|
		osteo thickening|osteothickening|
		bone (island[s]|condensation|densification)|enostos*|osteoma[s]|odontoma[s]|osteoblastic|
		(radiopaque|radio opaque|hyperdense|radiodense) (lesion[s]|area[s]|focus|foci|mass*|formation[s]|island[s])|
		area[s] of (hyperdensity|radiopacity|increased [bone] density)`},
	{lex.Noun, lex.BoneLesion, `(bone|bony|osseous|focal|intraosseous) lesion[s]`},
	{lex.Noun, lex.Lesion, `lesion[s]|neoformation[s]`},
	{
		lex.Filler, apical,
		`periapical*|peri apical*|apical*|periradicular|radicular|pericoronal|follicular|dentigerous|apex|apices|apexes`,
	},
	{lex.Noun, evidence.Periodontitis,
		`periodontitis|periodontopath*|parodont*|periodontosis|
		periodontal
		(disease|bone (loss|resorption)|patholog*|defect[s]|pocket[s]|involvement|compromise|resorption|suffering|breakdown|
		damage)|
		periodontally (compromised|involved)|(reduced|reduction of|loss of) periodontal (support|attachment)|
		furcation (involvement|defect[s]|lesion[s])|(infrabony|intrabony|angular) [bone] (defect[s]|pocket[s])`},
	{
		lex.Noun, boneLoss,
		`(bone|bony|osseous|crestal) (loss|resorption|reabsorption)|
		(resorption|reabsorption|loss) of [alveolar|supporting|marginal] bone`,
	},
	{lex.Noun, lex.Atrophy,
		`atroph*|hypotroph*|ridge resorption|
		(resorption|reabsorption) of [edentulous] [alveolar] (ridge[s]|crest[s]|process*)|resorbed [alveolar] ridge[s]|
		ridge[s] (is|are) resorbed|
		(reduction|loss|decrease) (in|of) [bone|vertical] (height|thickness|width|volume) of alveolar|
		(ridge|crest|process)[s|es] (is|are|appears|appear) [moderately|mildly|slightly] reduced|
		reduced (ridge|alveolar|alveolar bone|crestal) (height|width|thickness)`},
	{lex.Noun, evidence.SinusPathology,
		`sinusitis|sinusopath*|[maxillary] sinus (patholog*|disease|inflammation)|
		mucosal (thickening[s]|hypertroph*|hyperplasia|swelling)|mucoperiosteal thickening|
		[mucous|mucus|mucosal] retention (cyst[s]|pseudocyst[s])|(mucous|mucus|mucosal) cyst[s]|pseudocyst[s]|mucocele[s]|
		polyp*|[air] fluid level[s]|thickened [sinus] (mucosa|membrane|lining)|
		(thickening|hypertrophy|hyperplasia) of [sinus|schneiderian] (mucosa|membrane|lining)`},
	{
		lex.Noun, thickening,
		`patholog*|disease[d]|thicken*|opacif*|opacit*|opaque|mucositis|inflammat*|phlogo*|obliterat*|effusion|secretion[s]|
		hypertroph*|occupied|veiled|veiling`,
	},
	{lex.Noun, evidence.PoorQuality,
		`art(e|i)fact*|beam hardening|(poor|low|suboptimal|reduced|limited|inadequate) [image|diagnostic|scan] quality|
		image degradation|motion blur*|
		quality is (poor|low|suboptimal|reduced|limited|degraded)`},
	// An extra tooth has no number, so what is said of it must not go to the numbered teeth nearby.
	{
		otherFinding, evidence.ExtraTooth,
		`supernumerar*|mesiodens|mesiodentes|paramolar[s]|distomolar[s]|extra (tooth|teeth)|
		(retained|persistent|persisting|persistence of|retention of) (deciduous|primary|milk|baby)
		[or supernumerary] [tooth|teeth|molar[s]|canine[s]|incisor[s]]`,
	},
	{otherFinding, nil,
		`peri implant*|periimplant*|(root|external|internal|cervical|apical) resorption|rhizolysis|
		(crown|coronal|enamel|cusp*) (fracture[s]|destruction)|widen*|
		tor(us|i)|graft*|osteosynthesis|orthodontic|retainer[s]|calculus|displac*|
		extru(ded|sion)|rotat*|dilacerat*|hypercement*|
		(mental|mandibular|lingual) foram*|emerg*|exit[s]|exiting|(incisive|nasopalatine|root|lingual) canal[s]|
		sinus (lift*|augmentation)|removable [partial] (prosthes*|denture[s])|
		(multiplanar|panoramic|panorex|cross sectional|3 d|axial|sagittal|mpr) reconstruction[s]|nasal|coronoid*|
		(deciduous|primary) (tooth|teeth|molar[s]|canine[s]|incisor[s])`},

	{
		lex.Structure, evidence.MaxillaNotIncluded,
		`[upper|superior] maxilla[e]|upper (jaw[s]|arch|maxillary [bone[s]]|dental arch)|maxillary (bone[s]|arch)`,
	},
	{lex.Structure, evidence.SinusesNotIncluded, `[maxillary|paranasal] (sinus|sinuses|antrum|antra)|antral|schneiderian`},
	{lex.Structure, evidence.CondylesNotIncluded, `[mandibular] (condyle[s]|condylar)|tmj[s]|temporomandibular joint[s]`},
	{lex.Structure, lex.Mandible, `mandible|hemimandible|lower (jaw|arch|dental arch)|mandibular (bone|arch|body)`},
	{lex.JawWord, lex.Maxilla, `maxillary|upper|superiorly`},
	{lex.JawWord, lex.Mandible, `mandibular|lower|inferiorly`},
	{lex.JawWord, lex.BothJaws, `both (jaws|arches|dental arches)|jaws|bimaxillary|maxillomandibular`},
	{lex.SideWord, lex.Left, `left|lt`},
	{lex.SideWord, lex.Right, `right|rt`},
	{lex.SideWord, lex.BothSides, `bilateral[ly]|(both|either) side[s]|each side`},
	{lex.Extent, lex.Partly,
		`partial[ly]|partly|minimal[ly]|marginally|incomplete[ly]|in part|[small|only] (part[s]|portion[s]) of|limited to|
		up to (floor|level)|subtotal|sub total|semi total|semitotal|almost|nearly|
		(caudal|inferior|basal|lower|alveolar) (portion|part|recess|aspect|third)[s|es]|
		not (fully|completely|entirely|wholly)`},
	{lex.Extent, lex.Excluded, `excluded|excluding|exclusion|excludes|outside|out of|beyond`},
	{
		lex.Extent, lex.Included,
		`included|includes|including|include|inclusion|encompass*|compris*|cover(s|ed|ing)|captured|imaged|depicted|acquired|
		represented|scanned`,
	},
	{degree, lex.Whole, `complete[ly]|total[ly]|full[y]|entire[ly]`},
	{
		degree, severe,
		`severe[ly]|marked[ly]|advanced|extreme[ly]|pronounced|serious|high grade|moderate [to|-|/] severe|
		(class|cawood) (v|vi)`,
	},
	{degree, moderate, `moderate[ly]|mild [to|-|/] moderate|discrete`},
	{degree, mild, `mild[ly]|slight[ly]|modest|initial|early`},
	{
		scanWord, nil,
		`scan[s]|scanning|acquisition[s]|volume[s]|field[s] [of view]|fov|exam|examination|study|images|cbct|ct|slices|
		dataset`,
	},
	{
		normality, nil,
		`aerated|aeration|pneumati(z|s)ed|(normal|regular|preserved) (pneumati*|transparency|radiolucency)|
		(normally|regularly) (radiolucent|transparent)|normopneumati*|normoaerated|clear|normal|unremarkable|healthy|
		ventilated|patent|air filled`,
	},

	{
		lex.Canal, nil,
		`[mandibular|inferior alveolar|alveolar|inferior dental|id] (canal[s]|nerve[s] [canal[s]])|ian|iac|idc|idn|
		neurovascular bundle`,
	},
	{lex.Nearness, nil,
		`(contact[s]|contacting|contigu*|continuity|proximity|relation|relations|relationship[s]|intimate*|tangent*)
		[with|to]|
		close[ly] [related|associated|adjacent] [to|with]|near|touch*|abut(s|ting)|imping*|encroach*|compress*|indent*|
		reach(es|ing)|erod*|border(s|ing)|overlap*|cross(es|ing)`},
	{
		lex.Nearness, lex.Distant, `(distant|far|away|separate[d]|remote|well clear|at [safe] distance) from|[well] clear of`,
	},
	{lex.Course, lex.Lingual, `lingual[ly]|linguali*`},
	{lex.Course, lex.Buccal, `buccal[ly]|vestibular[ly]|vestibulari*`},
	{lex.UnknownWord, nil,
		`(lingual|buccal|vestibular)
		(cortex|cortical*|cortices|plate[s]|wall[s]|root[s]|cusp[s]|surface[s]|bone|concavity|undercut)|bucco lingual*|
		vestibulo lingual*|
		(lingually|buccally) (inclined|tilted|displaced)|cone beam`},

	// Where the canal passes one tooth's roots says nothing of its whole course.
	{lex.Filler, nil, `canal (buccal to|lingual to|below|between) roots|[no] bone between tooth and canal`},

	{lex.Quantity, lex.ApexGap, `distance from filling to apex|short of [radiographic|root] apex`},
	{lex.Quantity, lex.Length, `length|long`},
	{lex.Quantity, lex.Diameter, `diameter|ø|Ø|⌀`},
	{lex.Quantity, lex.BoneHeight, `height|high`},
	{lex.Quantity, lex.BoneWidth, `width|wide|thickness`},
	{lex.Quantity, lex.Distance, `distance`},
	{lex.Quantity, lex.Size, `size|measur*|dimension[s]`},

	{
		lex.Negation, nil,
		`no|without|neither|free (of|from)|negative for|devoid of|none|nil|
		no (evidence|sign[s]|presence|area[s]|image[s]|finding[s]) of|without (evidence|sign[s]) of`,
	},
	{denial, nil, `not|non|never|isn't|aren't|doesn't|don't|cannot be`},
	{doubt, nil,
		`possib*|suspect*|suspicio*|doubt*|dubious|questionable|uncertain|unclear|equivocal|may|might|could|perhaps|whether|
		?|query|presum*|
		(cannot|can not|can't|could not) [be] [entirely|completely|definitely] (exclude[d]|rule[d] [them|it] out)|
		not [be] (excluded|ruled out|excludable)|not possible to (exclude|rule out|determine|establish|define)|
		difficult to (exclude|rule out)|to be (confirmed|verified)`},
	{
		likelihood, nil,
		`probabl*|likely|(compatible|consistent|in keeping) with|suggestive (of|for)|suggest(s|ing)|
		(attributable|referable|ascribable) to|definit*|obvious|apparent|certain|frank|clear cut`,
	},
	{unjudged, nil,
		`(not|non|poorly|hardly) [well|fully|adequately|reliably] (assess*|evalua*|examined|explor*|interpretable)|
		unassessable|
		(cannot|can not|can't|could not) be [fully|adequately|reliably] (assessed|evaluated|judged|examined)`},
	{plan, nil,
		`recommend*|advis*|should|plan|planned|planning|propos*|candidate|prior to|in view of|future|prospective|requires|
		requiring|needs|indicat(ed|ion)|request*|consider|suggest(ed)|
		to be (extracted|removed|placed|treated|restored)|
		(suitable|adequate|sufficient|insufficient|inadequate|assessment|evaluation|referred|site[s]|scheduled) for|
		for [dental] (implant*|extraction)|pre (implant*|extraction|operative)|preimplant*|implant (site[s]|planning)|
		to (evaluate|assess|rule out|exclude)|risk of|never examined`},
	{lex.Affirmation, lex.Present, `present|presence|erupted|in [dental] arch|in situ|in place|remain[s]|dentate`},
	{
		lex.Affirmation, nil,
		`seen|noted|observed|visible|visuali*|evident|identif*|detect*|appreci*|found|demonstrat*|show[s|n|ing]|reveal*|
		exhibit*|presents|recogni*|documented|display*|observable`,
	},
	{
		verb, nil,
		`is|are|was|were|has|have|appear[s]|there|run[s]|running|lie[s]|lying|pass(es|ing)|bear[s]|carries|carry|undergone|
		underwent`,
	},
	{landmark, distal, `(distal[ly]|posterior[ly]) (to|of|from)|behind`},
	{landmark, between, `between`},
	{
		landmark, nil,
		`(mesial[ly]|anterior[ly]|adjacent|next|medial|lateral|superior|inferior|relative|compared|parallel|with respect) to|
		against|toward[s]|facing|below|above|beneath|opposite|opposing`,
	},
	{
		lex.Pronoun, nil,
		`it|its|they|them|their|this|these|same|latter|former|which|whose|both|each|respective|related|relative|
		corresponding|said|aforementioned|(tooth|teeth) involved`,
	},
	{
		lex.ToothWord, nil,
		`tooth|teeth|[dental] element[s]|(tooth|teeth|element[s]) (no|nos|n|nr) [.|°]|(tooth|teeth) number[s]|#|*|dentition`,
	},
	{
		lex.Teeth, lex.Whole, `all [of] [16|32|sixteen] [permanent|dental|upper|lower|maxillary|mandibular] (teeth|elements)`,
	},
	{
		lex.Teeth, lex.Present,
		`(complete|full|intact) [permanent|adult] dentition|dentition (is|appears) complete|fully dentate|
		full complement of teeth`,
	},
	{lex.Preposition, lex.Of, `of`},
	{
		lex.Preposition, nil,
		`at|in|on|within|around|under|underneath|over|involv*|affect*|
		(associated|in association|in correspondence) (with|to|of)|[at] level of|position[s]|site[s]|from|to|for|by|into|
		replac*|surrounding`,
	},
	{lex.Exception, nil, `except [for]|with exception of|apart from|other than|save [for]|aside from`},
	{lex.Comma, nil, `,`},
	{lex.And, nil, `and|&|+|as well as|plus|along with|together with`},
	{lex.Or, nil, `or|nor|and / or`},
	{
		lex.With, nil,
		`with|supporting|supports|bearing|carrying|containing|due to|because of|causing|
		(restored|rehabilitated|reconstructed) (with|by)|in [the] presence of`,
	},
	{lex.Stop, nil, `;|but|while|whereas|however|although|though|whilst`},
	{lex.Colon, nil, `:`},
	{lex.Filler, nil,
		`.|-|–|—|/|be|been|being|do|does|can|also|notably|additionally|furthermore|moreover|finally|regarding|as|that|any|
		other|further|only|still|previous[ly]|prior|outcome[s] of|result[s] of|sequelae of|evidence [of]|sign[s] [of]|
		following|
		root[s]|dental|alveolar|bone|side[s|d]|area[s] [of]|region[s]|course[s]|predominantly|mainly|mostly|respectively|
		well|clearly|significant|direct[ly]|all|two|three|four|
		[as far as|insofar as|to extent|for what] [can be|is|it can be]
		(assessed|assessable|evaluated|evaluable|visible|explored|seen|appreciated|appreciable) ,|
		(as far as|insofar as|to extent|for what|where) [can be|is|it can be|it is|they are]
		(assessed|assessable|evaluated|evaluable|visible|explored|seen|included)`},
}

var headingLexicon = sync.OnceValue(func() *lex.Lexicon {
	return lex.NewLexicon(lex.Articles, []lex.Entry{
		{heading, aside,
			`[clinical|dental|medical] (history|indication[s]|question|information|details|query|notes)|
			reason for (referral|exam*|study|scan)|referral|anamnesis|purpose|
			recommendation[s]|advice|[treatment] plan|technique|protocol|comparison|patient [name|id]|name|age|date [of birth]|
			dob|notice|referr* [by|dentist|doctor]`},
		{heading, nil,
			`[other|additional|incidental|dental|radiographic|radiological] findings|impression[s]|conclusion[s]|summary|report|
			scan|limitations|dentition|teeth|diagnosis|
			interpretation|comment[s]|observations|coverage|description|opinion`},
	})
})
