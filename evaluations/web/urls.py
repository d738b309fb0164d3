from django.urls import include, path

urlpatterns = [
    path("", include("evaluations.web.review")),
    path("", include("evaluations.web.guessing")),
    path("", include("evaluations.web.masking")),
    path("", include("evaluations.web.people")),
    path("", include("evaluations.web.team")),
    path("", include("evaluations.web.home")),
    path("", include("evaluations.web.cases")),
    path("", include("evaluations.web.queue")),
    path("", include("evaluations.web.ruling")),
    path("", include("evaluations.web.references")),
    path("", include("evaluations.web.audit")),
    path("", include("evaluations.web.overview")),
    path("", include("evaluations.web.report")),
    path("", include("evaluations.web.trials")),
    path("", include("evaluations.web.lookups")),
    path("", include("evaluations.web.scorers")),
    path("", include("evaluations.web.transcripts")),
    path("", include("evaluations.web.decision")),
    path("", include("evaluations.web.decision_terms")),
    path("", include("evaluations.web.unblinding")),
]
