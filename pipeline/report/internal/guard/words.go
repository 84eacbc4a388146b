package guard

import (
	"strings"
	"sync"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// The roles that only the guard knows. A word with several uses has the role of the most specific.
// Each kind of phrase lists the roles that it allows, and any other is an error.
const (
	stock        lex.Role = lex.SharedRoles + iota // a fixed statement, such as a caveat
	copula                                         // "is", "has"
	tally                                          // "two"
	undetermined                                   // "position undetermined"
	limited                                        // "where assessed", "to be checked"
	describing                                     // a detail of an impacted tooth
	respectively
	likewise  // "as is"
	measuring // a word that only leads up to a measurement
	toward    // "to" or "from" the canal
	running   // a word that only leads up to the canal's course
	replacing
	outside // "outside the field of view": an extent, or a reason
	andThen // ", and", which may start a clause
	because
	unassessed
	assessed
	notExcluded // "cannot be ruled out"
	reasonWord
	padding // a word that only a limitation may hold, where it means nothing
	topic   // what only a limitation can name, such as the airway
)

// The idle words are taken out before phrases are looked up.
const (
	copulas   = "is are was were has have been being does do did"
	idleWords = lex.Articles + " " + copulas + " also *"
)

// guardPieces expands the words in capitals in the patterns below.
var guardPieces = strings.NewReplacer(
	"CANALRUNS", "[mandibular] canal [lies|lying|runs|running|passes|passing]",
	"SEPARATING", "(between (tooth|it) and|separat(es|ing) (tooth|it) (and|from)) [mandibular] canal",
	"CANNOT", "(cannot|can not|can't|could not|couldn't)",
	"FIELD", "[scan's|scanned|imaged] (field of view|fov|field|volume|scan [volume|field])",
	"ASSESSED", "(assessed|evaluated|examined)",
	"ASSESS", "(assess|evaluate|examine)",
	"SEEN", "(seen|visible|in view|available|present)",
)

var guardLexicon = sync.OnceValue(func() *lex.Lexicon {
	entries := lex.WithTableWords(guardEntries)
	for i := range entries {
		entries[i].Phrases = guardPieces.Replace(entries[i].Phrases)
	}
	return lex.NewLexicon(idleWords, entries)
})

// guardEntries is all the language that a checked text may use. Its only hedge or advice is "to be checked".
var guardEntries = []lex.Entry{
	{lex.Adjective, evidence.Missing, `missing [from]`},
	{lex.Adjective, lex.Absence, `absent [from]|absence of|lacks`},
	{
		lex.Adjective, lex.Edentulous,
		`[completely|fully|entirely|totally] (edentulous|toothless)|[complete|total] edentulism`,
	},
	{lex.Noun, lex.Ridge, `[edentulous] [alveolar|residual] ridge[s]|edentulous (site[s]|space[s]|area[s]|gap[s])|gap[s]`},
	{lex.Noun, evidence.Implant, `[dental] implant[s]`},
	{lex.Noun, evidence.Crown, `[prosthetic] crown[s]`},
	{lex.Adjective, evidence.Crown, `crowned|crown bearing`},
	{lex.Noun, lex.ImplantCrown, `implant (supported|borne|retained) [prosthetic] crown[s]`},
	{lex.UnknownWord, nil, `(crown|implant|bridge) (tooth|teeth)`}, // "Crown tooth 36" is an instruction.
	{lex.Noun, evidence.Restoration, `[coronal] (restoration[s]|filling[s])`},
	{lex.Adjective, evidence.Restoration, `[coronally] restored|restored coronally`},
	{lex.Noun, evidence.EndodonticTreatment, `(endodontic|root canal) (treatment[s]|therapy|filling[s])|root filling[s]`},
	{
		lex.Adjective, evidence.EndodonticTreatment,
		`endodontically treated|treated endodontically|root [canal] (filled|treated)`,
	},
	{lex.Noun, evidence.ProsthesisRelated,
		`bridge[s] [or (other|another) (prosthetic work|prosthesis|prostheses)]|bridgework [or other prosthetic work]|
		[other] prosthetic work|
		prosthetic work (, such as|such as) bridge`},
	{lex.Adjective, evidence.Impacted, `[either] impacted [(or|/) malerupted]|malerupted or impacted`},
	{lex.Noun, evidence.Impacted, `[tooth] impaction[s] [(or|/) maleruption]`},
	{lex.Noun, evidence.Caries, `[dental] caries|carious lesion[s]|[tooth|dental] decay`},
	{lex.Adjective, evidence.Caries, `carious|decayed`},
	{lex.Noun, evidence.RootRemnant, `(retained|residual) root[s]|[retained] root remnant[s]`},
	{lex.Noun, evidence.RootFracture, `root fracture[s]|fractured root[s]|fracture[s] of [its] root[s]`},
	{
		lex.Noun, evidence.LesionRelated,
		`tooth (associated|related) [lesion[s]]|associated lesion[s]|lesion[s] associated with teeth`,
	},
	{lex.Noun, lex.ApicalLesion, `(periapical|apical) radiolucenc(y|ies)`},
	{lex.Noun, boneIsland, `[dense] bone island[s]`},
	{lex.Noun, lex.Lesion, `lesion[s]`},
	{lex.Noun, evidence.RootlessTooth, `[rootless] (denture or [scan] template|[scan] template or denture) (tooth|teeth)`},
	{lex.Noun, evidence.Post, `[root canal] post[s]`},
	{lex.Noun, evidence.Appliance, `[fixed] orthodontic appliance[s]|fixed (appliance[s]|braces)`},
	{lex.Noun, evidence.BoneLoss, `[marginal] bone loss|loss of marginal bone`},
	{lex.Noun, evidence.ExtraTooth, `retained (primary|deciduous) or (supernumerary|extra) (tooth|teeth)`},
	{lex.Noun, evidence.OsteolyticLesion, `(osteolytic|lytic) [bone] [lesion[s]]`},
	{lex.Noun, evidence.OsteoscleroticLesion, `(osteosclerotic|sclerotic) [bone] [lesion[s]]`},
	{lex.Noun, evidence.Periodontitis, `periodontitis|periodontal disease`},
	{lex.Noun, lex.Atrophy, `[alveolar] [bone|ridge] atrophy|atrophy of alveolar (bone|ridge|process)`},
	{lex.Adjective, lex.Atrophy, `atrophic|atrophied|alveolar (bone|ridge|process) (atrophic|atrophied)`},
	{
		lex.Noun, evidence.AtrophyMaxilla,
		`atrophy of (maxillary|upper) alveolar (bone|ridge|process)|
		(maxillary|upper) alveolar (bone|ridge|process) shows atrophy`,
	},
	{
		lex.Noun, evidence.AtrophyMandible,
		`atrophy of (mandibular|lower) alveolar (bone|ridge|process)|
		(mandibular|lower) alveolar (bone|ridge|process) shows atrophy`,
	},
	{
		lex.Noun, evidence.AtrophySevere,
		`severe [alveolar] [bone|ridge] atrophy [of alveolar (bone|ridge|process)]|[alveolar] atrophy severe|
		[alveolar (bone|ridge|process)] severely (atrophic|atrophied)`,
	},
	{lex.Adjective, evidence.AtrophySevere, `severe`},
	{lex.Noun, evidence.SinusPathology, `[maxillary] sinus (pathology|disease)`},
	{lex.Noun, pathology, `pathology|disease|pathological (change[s]|finding[s])`},
	{lex.Noun, evidence.PoorQuality,
		`[image] art(e|i)fact[s] [or (poor [image] quality|image degradation)]|poor image quality [or art(e|i)fact[s]]|
		image degradation|image quality (poor|degraded) [or [there] art(e|i)facts]|(degraded|reduced) image quality|
		art(e|i)facts present or image quality poor|
		(image[s]|image quality|scan) (degraded|affected) by art(e|i)facts [or poor [image] quality]|
		(degraded|affected) by art(e|i)facts or poor [image] quality`},
	{
		lex.Noun, resolution,
		`[all|every|each] [of] [reported] measurement[s]
		[made|taken|obtained|performed|acquired|carried out|used|use[s]|based on]|(for|used for) all measurements`,
	},

	{lex.Structure, evidence.MaxillaNotIncluded, `maxilla|upper jaw`},
	{lex.Structure, evidence.SinusesNotIncluded, `[maxillary] (sinus|sinuses)`},
	{lex.Structure, evidence.CondylesNotIncluded, `[mandibular] condyle[s]`},
	{lex.JawWord, lex.Maxilla, `maxillary|upper|(upper|maxillary) arch`},
	{lex.JawWord, lex.Mandible, `mandible|mandibular|lower|lower jaw|(lower|mandibular) arch`},
	{lex.JawWord, lex.BothJaws, `both (jaws|arches)`},
	{lex.SideWord, lex.Left, `left [side|sided|hand side]`},
	{lex.SideWord, lex.Right, `right [side|sided|hand side]`},
	{lex.SideWord, lex.BothSides, `bilateral[ly]|(both|each) side[s]`},
	{lex.SideWord, eitherSide, `either [side]`},
	{
		lex.Extent, lex.Included,
		`included|include[s]|including|covered|cover[s]|coverage (includes|of)|captured|capture[s]|encompass[es|ed]|imaged|
		takes in|in view|(within|inside) FIELD|in [scan's] (field of view|fov)`,
	},
	{lex.Extent, lex.Excluded, `excluded [from]|exclude[s]|excluding|omit[s|ted]|left out [of]|leaves out`},
	{lex.Extent, lex.Whole, `fully|completely|entirely|in full|whole [of]|entire|in its entirety`},
	{lex.Extent, lex.Partly, `partly|partial[ly]|in part|(part[s]|portion[s]) of`},
	{
		lex.Extent, onlyPartly,
		`only (partly|partial[ly]|in part|(part|portion) of)|incompletely|not (fully|completely|entirely)|
		cut [off] by edge of FIELD`,
	},
	{
		lex.Extent, atLeastPartly,
		`at least (partly|partial[ly]|in part|(part[s]|portion[s]|some) of)|(partly|in part) at least|
		(wholly|fully|in whole) or (partly|partially|in part)`,
	},
	{lex.Extent, uncut, `not (cut [off]|truncated) (by|at) (edge of FIELD|scan['s] edge)`},
	{outside, outOfView, `[lie[s]|lay|lying|fall[s]|fell|falling|located] (outside [of]|beyond|out of) (FIELD|view)`},

	{lex.Canal, nil, `[mandibular|inferior alveolar [nerve]] canal[s]`},
	{
		lex.Nearness, nil,
		`close|closely related|adjacent|near|[close] proximity|close relation[ship] [with]|closeness|nearness`,
	},
	{lex.Nearness, lex.Distant, `clear of`},
	{toward, nil, `to|[away] from`},
	{lex.Course, lex.Lingual, `lingual[ly]`},
	{lex.Course, lex.Buccal, `buccal[ly]`},
	{
		running, nil,
		`course[s]|path[s]|predominantly|mainly|mostly|largely|primarily|chiefly|for most part|run[s]|running|follow[s]|
		take[s]|travel[s]`,
	},

	{lex.Quantity, lex.Length, `length[s] [in bone]|long [in bone]|in bone|intraosseous length[s]`},
	{lex.Quantity, lex.WholeLength, `(whole|total|overall|full) length[s]|long (overall|in all)`},
	{lex.Quantity, lex.Diameter, `diameter[s]`},
	{lex.Quantity, lex.BoneHeight, `[in bone] height[s]|high|tall`},
	{lex.Quantity, toCanal, `[from] crest to [mandibular] canal`},
	{lex.Quantity, toSinusFloor, `[from] crest to [maxillary] (sinus floor|floor of sinus)`},
	{lex.Quantity, lex.BoneWidth, `[in bone] width[s]|wide`},
	{lex.Quantity, lex.Angle, `angle[s|d]|angulation[s]|angulated|inclination[s]|inclined|tilt[ed]`},
	{lex.Quantity, lex.Distance, `distance[s]|away|separated [from it] by`},
	{lex.Quantity, lex.Size, `size[s]|across|greatest (extent|dimension)`},
	{lex.Quantity, lex.BridgeSpan, `span[s]|spanning`},
	{lex.Quantity, lex.ApexGap, `[distance[s]] from [root] filling to apex|filling to apex distance[s]|short of apex`},
	{
		lex.Quantity, lex.NeckToCrest,
		`[distance[s]] from (neck|cemento enamel junction) to crest|neck to crest distance[s]`,
	},
	{lex.Quantity, lex.Thickness, `thickness [of lining or fluid]|thick`},
	{lex.Quantity, lex.Resolution, `resolution|voxel size`},
	{
		measuring, nil,
		`[residual|available|remaining|alveolar] bone|measur(e|es|ed|ing)|about|approximately|=|offer[s|ing]|leaving|
		provid(es|ing)`,
	},
	{respectively, nil, `respectively|respective`},

	{describing, detail{evidence.Direction, evidence.Vertical}, `vertical[ly]|in vertical position`},
	{describing, detail{evidence.Direction, evidence.Mesioangular}, `mesioangular[ly]|in mesioangular position`},
	{describing, detail{evidence.Direction, evidence.Distoangular}, `distoangular[ly]|in distoangular position`},
	{describing, detail{evidence.Direction, evidence.Horizontal}, `horizontal[ly]|in horizontal position`},
	{describing, detail{evidence.Direction, evidence.Inverted}, `inverted|in inverted position`},
	{describing, detail{evidence.CanalSide, evidence.CanalBuccal}, `CANALRUNS buccal[ly] to [its] roots`},
	{describing, detail{evidence.CanalSide, evidence.CanalLingual}, `CANALRUNS lingual[ly] to [its] roots`},
	{describing, detail{evidence.CanalSide, evidence.CanalBelow}, `CANALRUNS (below|beneath) [its] roots`},
	{describing, detail{evidence.CanalSide, evidence.CanalBetween}, `CANALRUNS between [its] roots`},
	{describing, detail{evidence.CanalWall, evidence.WallPresent}, `bone SEPARATING`},
	{describing, detail{evidence.CanalWall, evidence.WallAbsent}, `no bone SEPARATING`},

	{lex.Negation, nil, `no|not|none [of]|free (of|from)|negative for|isn't|aren't|doesn't|don't`},
	{lex.Negation, wordNeither, `neither`},
	{lex.Affirmation, lex.Present, `[to be] present|presence of|remain[s]`},
	{lex.Affirmation, nil,
		`[can be]
		(seen|noted|observed|identified|detected|found|demonstrated|shown|visuali(s|z)ed|appreciated|depicted|recorded)|
		(seen|noted|found|shown) to be|
		visible|evident|apparent|identifiable|detectable|saw|there`},
	{
		copula, wordHas,
		`show[s|ed|ing]|retain[s]|compris(e|es|ing)|consists of|demonstrate[s]|reveal[s|ed]|exhibit[s]|display[s]|
		presents [with]|carr(y|ies)|bear[s]|contain[s]|hold[s]|support[s]|undergone|underwent|received|affected by`,
	},
	{
		copula, nil,
		`lie[s]|lying|sit[s]|located|situated|positioned|placed|performed|carried out|in place|stand[s]|occup(y|ies|ying)|
		extend(s|ing) [over|across]`,
	},
	{replacing, wordBy, `replaced (by|with)`},
	{replacing, nil, `replac(e|es|ing)`},
	{undetermined, nil,
		`[its|their|whose] [exact|tooth] (position[s]|location[s]) [of which] [remain[s]]
		(undetermined|unknown|not determined|CANNOT be determined)|
		(undetermined|unknown) [tooth] (position[s]|location[s])`},
	{
		limited, whereAssessed,
		`(where|wherever|as far as) [it|they|this] ASSESSED|(in|among|at) (teeth|positions) [that] ASSESSED|
		(in|among|at) assessed (teeth|positions)`,
	},
	{limited, toBeChecked, `[need[s]] to be checked|(should|must) be checked|(needs|need|requires|require) checking`},
	{likewise, nil, `as|so`},
	{likewise, wordSame, `same (applies to|true of|goes for|holds for)`},
	{lex.Pronoun, one, `it|its|this (tooth|position|site)|that (tooth|position|site)|same (tooth|position|site)`},
	{lex.Pronoun, both, `both [of (which|them)]`},
	{
		lex.Pronoun, many,
		`they|them|their|each [of (which|them)]|all [of (which|them)]|these [teeth|positions|sites]|
		those (teeth|positions|sites)|same (teeth|positions)`,
	},
	{lex.Pronoun, former, `former`},
	{lex.Pronoun, latter, `latter`},
	{lex.Pronoun, nil, `(of|among) which|which|whose|where|that|this|here`},
	{
		lex.Teeth, others,
		`[all] (remaining|other) [upper|lower|maxillary|mandibular] teeth|
		rest of [upper|lower|maxillary|mandibular] (teeth|dentition)`,
	},
	{lex.Teeth, lex.Whole,
		`all [of] [16|sixteen] [upper|lower|maxillary|mandibular] teeth|all (16|sixteen)|
		every [upper|lower|maxillary|mandibular] tooth|
		(entire|whole) [upper|lower|maxillary|mandibular] dentition|(entire|whole) (upper|lower) arch`},
	{lex.Teeth, lex.Present,
		`(full|complete) [upper|lower|maxillary|mandibular] dentition|
		(full|complete) (set|complement) of [16|sixteen] [upper|lower|maxillary|mandibular] teeth|
		(upper|lower|maxillary|mandibular) arch complete|[upper|lower|maxillary|mandibular] dentition complete|
		fully dentate`},
	{
		lex.ToothWord, nil,
		`[any] [other] [natural] (tooth|teeth)|dentition|following teeth|(tooth|teeth) (number[s]|no .|#)|#`,
	},
	{
		lex.Preposition, wordPosition,
		`[tooth] (position[s]|site[s])|region[s] of|(span[s]|spanning|cover[s]|covering|across) (position[s]|teeth)`,
	},
	{lex.Preposition, lex.Of, `of`},
	{
		lex.Preposition, nil,
		`in|at|on|within|along|at level of|regarding|as for|as regards|with regard to|affect(s|ing)|affect|involv(e|es|ing)|
		associated with`,
	},
	{lex.Exception, nil, `except [for]|with exception of|apart from|other than`},
	{lex.Comma, nil, `,`},
	{lex.And, nil, `and|as well as|(along|together) with|plus|by|x`},
	{lex.Or, nil, `or`},
	{lex.Or, wordNor, `nor`},
	{lex.With, nil, `with|bearing|carrying|supporting|(restored|fitted) with|topped (by|with)|accompanied by`},
	{lex.Stop, nil, `;|but|while|whereas|although|though|however|yet|whilst`},
	{lex.Colon, nil, `:|-|–|—|namely|as follows`},
	{
		because, nil,
		`because [of]|since|due to|owing to|therefore|thus|hence|consequently|as result [of]|on account of|given`,
	},
	{lex.Filler, nil,
		`(evidence|sign[s]|indication[s]) of|any|[this] (scan|study|examination|cbct|image[s]|acquisition)|in addition|
		additionally|furthermore|moreover|finally|lastly|notably|of note|too|as well|
		(in|to) summar(y|ise|ize)|in conclusion|overall|[please] note that|
		[main|key|principal|other|further|additional] finding[s] [include|comprise]|
		(of|among) (these|them)|following|further|additional|second|inclusive|by [this] scan|similarly|likewise|throughout|
		on (that|same) side|scan volume|field of view|for its part|in (contrast|turn)|by contrast|otherwise`},

	{stock, mayBeIncomplete,
		`[this] (scan|study|acquisition|examination)
		((may|might|could) be incomplete|(may|might) not be complete|possibly incomplete)|it (may|might) be incomplete|
		possibly incomplete scan|
		it possible that scan incomplete`},
	{
		stock, stockPhrase("that slices may not have arrived"),
		`some [of [its]] slices (may|might|could)
		(not (arrived|received|transferred)|be missing|failed to arrive|never arrived)`,
	},
	{stock, stockPhrase("that the scan does not state its slice direction"),
		`(scan|it) not (state|specify|record|give|indicate) [its] slice direction|
		[scan's|its] slice direction not (stated|specified|recorded|given) [(in|by) scan]|
		scan (states|gives) no slice direction`},
	{stock, axesFromSettings, `[scan's] orientation corrected by [this] scanner['s] settings`},
	{
		stock, directionFromSettings,
		`[[slice] direction] (taken|derived|obtained|read|came|comes) from [this] scanner['s] settings|
		[[slice] direction] taken from settings (of|for) [this] scanner|[this] scanner['s] settings used [instead]`,
	},
	{
		stock, stockPhrase("to confirm the orientation"),
		`[please] (confirm|verify|check) orientation|
		orientation (should|must|needs to) [therefore] be (confirmed|verified|checked)`,
	},
	{stock, stockPhrase("that there is nothing to highlight"),
		`(nothing|no finding[s]) (to highlight|of note|to be highlighted|stands out|(needs|requires) highlighting)
		(among|in|from) (items [that] assessed|assessed items)|
		(among|of) (items [that] assessed|assessed items) [,] [there] nothing
		(to highlight|of note|stands out|(needs|requires) highlighting)|
		none of (items assessed|assessed items) (needs|requires) highlighting`},
	{stock, stockPhrase("that this is not a complete reading"),
		`[this|it|these findings] [report|summary|impression|draft] not [represent|constitute|amount to]
		(complete|full|comprehensive|exhaustive) (reading|interpretation|review) [of [this] scan]|
		[this] (reading|interpretation) [of scan] (not complete|incomplete)|scan not (read|interpreted) (completely|in full)|
		scan not (completely|fully) (read|interpreted)`},
	{
		stock, stockPhrase("to see Limitations"),
		`[please] (see|refer to|consult) limitations [section] [below] [for (details|more information)]|
		limitations [section] should be consulted`,
	},
	{stock, stockPhrase("PRELIMINARY"), `[this] [report|draft] preliminary`},
	{stock, stockPhrase("UNVERIFIED"), `unverified`},
	{
		stock, stockPhrase("that this is an automatic draft"),
		`[this] (automatic|automated|automatically generated) draft [report]|
		[this] (draft|report) (generated|produced) automatically`,
	},
	{
		stock, stockPhrase("that no clinician has reviewed it"),
		`no clinician [yet] reviewed [it]|not [yet] reviewed by [any] clinician`,
	},
	{stock, stockPhrase("that this is no certified medical device"), `dentinel (not|no) certified [as] medical device`},

	{unassessed, nil,
		`(not|never) ASSESSED|CANNOT be ASSESSED|(CANNOT|not|never|not possible to|unable to) ASSESS[s]|unassessed|
		unexamined|not (assessable|evaluable)|
		no (assessment|evaluation|examination) [of them] [made|possible|given]|(assessment|evaluation) not possible|
		not possible|(preclude|prevent)[s|d|ed] [their|its] (assessment|evaluation)|
		(left|remain[s]|went) (unassessed|unexamined)|
		excluded from (assessment|evaluation)|
		(count[s]|regarded|considered|listed|treated|reported|recorded) [as] (not assessed|unassessed)|
		not [be] (judged|looked at)`},
	{unassessed, wordTo, `to (ASSESS|be ASSESSED|(allow|permit) [their|its] (assessment|evaluation) [of])`},
	{reasonWord, sameReason, `for same reason`},
	{assessed, nil, `[could be|be] ASSESSED|could|can`},
	{
		notExcluded, nil,
		`(CANNOT|unable to|not able to) [be] (rule[d] [them|it|these|this|any [of (them|these)]] out|exclude[d])|
		not ruled out`,
	},
	{reasonWord, unreliable,
		`(not (reliable enough|sufficiently reliable)|insufficiently reliable|too unreliable|unreliable)
		[to (report|detect) [on]]|
		(CANNOT|not) [be] reliably (ASSESS|ASSESSED|detect[ed]|report[ed]|determine[d])|
		(CANNOT|not) [be] (ASSESS|ASSESSED|detect[ed]|report[ed]|determine[d]) [them|it|these] reliably [enough]|
		(insufficient|limited|inadequate) [model] reliability|reliability insufficient|lacks sufficient reliability`},
	{reasonWord, reason("tooth number in doubt"),
		`[tooth] [number[s]|numbering|identity] (in doubt|doubtful|uncertain)|
		(uncertain|doubtful) [tooth] (number[s]|numbering)|
		(doubt|uncertainty) (about|over|in) [its|their] [tooth] (number[s]|numbering)|
		CANNOT be numbered (with (certainty|confidence)|reliably)`},
	{
		reasonWord, reason("canal not traced"),
		`[mandibular] canal[s] (not|CANNOT be) traced|(not|CANNOT be) traced|untraced canal[s]`,
	},
	{reasonWord, reason("metal artefact"), `metal[lic] art(e|i)fact[s]|art(e|i)fact[s] from metal`},
	{reasonWord, reason("motion artefact"), `(motion|movement) art(e|i)fact[s]`},
	{reasonWord, reason("no numbered teeth in view"), `no numbered (teeth|tooth) [SEEN|in field of view]`},
	{
		reasonWord, reason("too few whole teeth in view"),
		`(too few|not enough) (whole|complete) teeth [SEEN|in field of view]`,
	},
	{reasonWord, reason("no posterior gap was measured"), `no posterior gap[s] [could be] measured`},
	{reasonWord, reason("mandible not in view"), `mandible (not in view|out of view)`},
	{reasonWord, reason("not recognised"), `(not|CANNOT be) recogni(s|z)ed`},
	{reasonWord, reason("primary or extra teeth"), `[presence of] primary or (extra|supernumerary) teeth [present]`},
	{reasonWord, reason("unidentified dense tissue"), `[presence of] unidentified dense tissue [present]`},
	{padding, wordFor, `for`},
	{
		padding, nil,
		`[by|with|for|using] [this] (model['s]|analysis|software|system)|either|(assessment|evaluation|detection) of|
		(number[s]|numbering) of|(items|structures|regions)|at all`,
	},
	{topic, evidence.MaxillaPartiallyIncluded, `extent of maxilla`},
	{topic, lex.Included, `inclusion of`},
	{topic, region("the temporomandibular joints"), `temporomandibular joints|tmjs|jaw joints`},
	{topic, region("the airway"), `airway[s]`},
	{topic, region("the skull base"), `skull base|base of skull`},
	{topic, region("the cervical spine"), `cervical spine`},
}
