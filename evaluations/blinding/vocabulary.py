"""The names and words that masking knows before it sees a study."""


def _listed(text: str) -> tuple[str, ...]:
    return tuple(word.replace("_", " ") for word in text.split())


# Hidden in any letter case.
VENDORS = _listed("""
    Anthropic Baichuan ChatGLM ChatGPT Codestral DeepMind DeepSeek Doubao GPT InstructGPT Meta_AI Mixtral
    Moonshot_AI Nemotron OpenAI Qwen Tongyi watsonx xAI Zhipu
""")

# These are words too, so they are hidden only with a capital.
VENDORS_WITH_A_CAPITAL = _listed("""
    Alibaba Baidu Bard Bing Claude Cohere Copilot Gemini Gemma Google Grok Hugging_Face Kimi Llama Microsoft Mistral
    Nvidia Perplexity Vicuna
""")

# These mostly mean something else, so they are hidden only where an output introduces itself by one.
VENDORS_THAT_ARE_WORDS = _listed("Amazon Apple Command Ernie Falcon Granite IBM Meta Nova PaLM Phi Titan")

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
