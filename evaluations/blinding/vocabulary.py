"""The names and words that masking knows before it sees a study."""


def _listed(text: str) -> tuple[str, ...]:
    return tuple(word.replace("_", " ") for word in text.split())


# Hidden in any letter case.
VENDORS = _listed("""
    AI21 Anthropic Baichuan ChatGLM ChatGPT CodeLlama Codestral DBRX DeepMind DeepSeek Devstral Doubao GPT Hunyuan
    InstructGPT InternLM LaMDA Meta_AI Ministral Mixtral Moonshot_AI Nemotron OpenAI Pixtral Qwen SmolLM StableLM
    Alibaba_Cloud TinyLlama Tongyi watsonx WizardLM xAI Zhipu
    深度求索 阿里云 阿里雲 阿里巴巴 通义 通義 千问 千問 文心一言 智谱 智譜 月之暗面 腾讯混元 百川智能
    字节跳动 克劳德 克勞德 谷歌 クロード アンソロピック ジェミニ ディープシーク オープンAI グーグル アリババ
    클로드 앤트로픽 제미나이 딥시크 오픈AI 챗지피티 구글 Клод Антропик Джемини Дипсик ЧатГПТ
""")

# These are words too, so they are hidden only with a capital.
VENDORS_WITH_A_CAPITAL = _listed("""
    Alibaba Baidu Bard Bing Claude Cohere Copilot Gemini Gemma Google Grok Hugging_Face Kimi Llama Microsoft Mistral
    Nvidia Perplexity Vicuna
""")

# With another capitalised word these name something else: a person, or a firm's product such as Google Maps.
FIRST_NAMES = _listed("Claude Gemma Kimi")
FIRMS = _listed("Bing Google Microsoft Nvidia")
# After one of those, these still speak of the model or its maker.
MODEL_WORDS = _listed("""
    ai artifacts assistant bot brain chat chatbot code desktop ihnen instant lab labs language llm model models research
    sie team
""")

# These mostly mean something else, so they are hidden only where an output introduces itself by one.
VENDORS_THAT_ARE_WORDS = _listed("""
    Amazon Apple Command Ernie Falcon GLM Granite Haiku IBM Jamba Meta MiniMax Nova OLMo Opus PaLM Phi Sonnet Titan
""")

# A tool named after one of a family may call itself, or its maker, by the others.
FAMILIES = (
    _listed("Claude Haiku Opus Sonnet"),
    _listed("Llama Meta"),
    _listed("Granite IBM watsonx"),
    _listed("ChatGLM GLM Zhipu"),
    _listed("AI21 Jamba"),
)

# What tools are often called that is also plain English. A name made only of these words is ordinary.
ORDINARY_WORDS = _listed("""
    actual advanced after agent analyst answer answers app assistant author auto automatic average bad
    base based baseline basic before best better big blue bot both brief candidate careful challenger champion chat
    chatbot cheap check classic clean clerk cloud code command complete concise constant control copy crowd current
    custom dense detailed direct doctor draft echo editor empty engine existing experiment expert external extract
    extractive fast few final fine first flash flat free full general generic gold golden good green
    ground guide heavy help helper high house human humans hybrid improved incumbent internal keyword large last
    latest lead left legacy light live local long low machine main manual max medium method mini mock model modern
    naive native new next none normal null official old one open option oracle original other our ours out
    output people person pilot pipeline plain plus premium previous primary pro production prompt proposed quick
    random raw real red reference remote reply response retrieval revised right robot rule rules safe sample script
    search second secondary service short shot silver simple slow small smart source sparse staff standard steady
    strict strong student summary supplier support system teacher team template test text the theirs third three tiny
    tool top treatment trial truth tuned two user vanilla variant vendor verbose version weak web with without
    worst writer written yes zero
""")

# They follow a name as part of it, as in "Claude 3.5 Sonnet".
EDITIONS = _listed("flash haiku instruct large lite max medium mini nano opus plus pro small sonnet turbo ultra")

# Beside a tool's name these describe it, and name nothing: "Quillon (prod)", "larkspur-rag-lora".
DESCRIPTIONS = _listed("""
    api beta build cot dev dpo exp finetune finetuned fp16 gguf instruct lite llm lora nano nightly preview prod rag
    release result results rlhf run sft sprint stable staging temp temperature turbo ultra week
""")

# Words that hold a sentence together, or open one. No name starts with them.
SMALL_WORDS = _listed("""
    a about above according across actually additionally after again against ah all almost along already also although
    always am among an and another any anyone anything anyway are around as at back be because been before behind being
    below besides between both but by can cannot certainly cheers could dear despite did do does down during each
    either else enough even ever every everyone everything few finally first for from further furthermore gonna got
    greetings had has have he hello hence her here hers hey hi him his how however i if in indeed inside instead into
    is it its just later least less let like many maybe me meanwhile might mine more moreover most much must my near
    neither never nevertheless next no nobody none nor not note nothing now of off often oh ok okay on once one only
    onto or other otherwise our out outside over overall per perhaps please quite rather really regards same second
    several shall she should since so some someone something sometimes soon still such than thank thanks that the their
    them then there therefore these they third this those though through throughout thus to today together tomorrow
    tonight too toward towards under unless unlike until up upon us very via was we welcome well were what whatever when
    whenever where whereas whether which while who whoever whose why with within without would yeah yes yesterday
    yet you your yours
""")

# What follows "I am" or "call me" with a capital and is no name: a state, a people, a faith, a rank or a day.
NOT_NAMES = _listed("""
    able afraid ai alive alone angry asap available aware bad busy certain confident confused curious dead delighted
    done excited fine free glad good grateful great happy home human hungry ill late lost new online pleased proud ready
    right sad safe sick sorry sure tired unable unsure wrong
    afghan african albanian algerian american arab argentine argentinian armenian asian australian austrian bangladeshi
    basque belgian bengali black bolivian bosnian brazilian british bulgarian cambodian canadian caribbean catalan
    chilean chinese colombian cornish croatian cuban czech danish deaf dominican dutch egyptian emirati english estonian
    ethiopian european filipina filipino finnish flemish french georgian german ghanaian greek haitian hawaiian
    hispanic hungarian icelandic indian indigenous indonesian iranian iraqi irish israeli italian jamaican japanese
    jordanian kazakh kenyan korean kurdish latin latina latino latvian lebanese lithuanian malaysian maltese maori
    mexican mongolian moroccan native nepali nigerian north norwegian pakistani palestinian persian peruvian polish
    portuguese puerto punjabi romanian russian saudi scandinavian scottish serbian singaporean slovak slovenian somali
    south spanish sudanese swedish swiss syrian taiwanese tamil texan thai tunisian turkish ugandan ukrainian
    venezuelan vietnamese welsh white
    angolan azerbaijani belarusian burmese cameroonian cantonese congolese cypriot ecuadorian eritrean fijian guatemalan
    honduran inuit kuwaiti libyan macedonian malagasy moldovan namibian nepalese nicaraguan panamanian paraguayan qatari
    rwandan salvadoran senegalese sri tanzanian tibetan uruguayan uzbek yemeni zambian zimbabwean
    autistic celiac diabetic vegan vegetarian
    agnostic anglican atheist baptist buddhist catholic christian hindu jewish lutheran methodist mormon muslim orthodox
    protestant republican sikh
    ceo cfo chair chairman cto director head manager mayor president secretary treasurer vice vp
    monday tuesday wednesday thursday friday saturday sunday
""")

# They open an instruction, as in "Insert Name here" and "Ask Pier Pal".
ORDERS = _listed("add ask attach click contact enter insert paste place put sign try type use visit write")

# Everyday words, which tell a name from a capital at the start of a sentence. Their regular endings count too.
COMMON_WORDS = _listed("""
    accept access account act action add address advice agree agreement air allow amount analysis animal apply approach
    area argue arrive art article ask assume attach avoid balance bank bear become begin believe benefit bill board boat
    body book box break bring budget build business buy call cancel car card care carry case cause centre chance change
    chapter charge child children choice choose city claim class clear click client close cold collect come comment
    common company compare conclusion condition confirm consider contact content context continue contract cook correct
    cost count country course cover create credit customer cut data date day deal decide decision deep define deliver
    depend describe design desk detail develop different discuss document dog door drink drive due early easy eat
    education effect email end energy enjoy ensure enter error event evidence exact example explain explanation fact
    fail false family fee feel field figure file fill finance financial find finish fit fix follow food form four five
    friend front future game get give given go goal government group grow half hand happen hard health hear history hold
    hope hot hour idea imagine important include increase information insurance interest introduction issue item job
    join keep key kind know language law learn leave legal letter level life limit line link list listen little load
    look lose love mail make man market match math matter mean measure medical meet member men message mind minute miss
    mix money month morning move music name need news night number offer office order page paper park part pass pay
    payment phone pick place plan play point policy poor position possible power practice prepare present press price
    print problem process product program project provide public put question rain rate reach read reason receive
    recommend record reduce refund remember remove report request require research rest return review risk road room
    sale save say school science score section see seem select sell send set share shop show side sign similar sit site
    six size sleep solution solve sort sound speak special spend stand start state stay step stop store story study
    subject suggest suppose table take talk task tax teach tell ten term thing think ticket time tip title topic total
    track train translate travel treat trip true try turn type understand update use usual value view visit voice wait
    walk want warn watch water way weather week will win woman women word work world write year young
""")

_EVERYDAY = frozenset((*ORDINARY_WORDS, *SMALL_WORDS, *NOT_NAMES, *ORDERS, *COMMON_WORDS))
_ENDINGS = ("s", "es", "ed", "ing", "ly", "er", "ers")


def is_everyday(word: str) -> bool:
    """Whether a word is on the lists of plain English above, as it stands or with a regular ending."""
    word = word.casefold()
    stems = [word.removesuffix(ending) for ending in _ENDINGS if word.endswith(ending) and len(word) > len(ending) + 1]
    return word in _EVERYDAY or any(not _EVERYDAY.isdisjoint((stem, f"{stem}e", _undoubled(stem))) for stem in stems)


def _undoubled(stem: str) -> str:
    return stem[:-1] if stem[-1] == stem[-2] else stem
