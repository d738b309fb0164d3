from django.urls import include, path

handler404 = "evaluations.web.failures.not_found"
handler500 = "evaluations.web.failures.server_error"
urlpatterns = [
    path("api/v1/", include("evaluations.api.urls")),
    # Addresses are tried in order, so a reviewer's come early.
    path("", include("evaluations.web.urls")),
    path("", include("evaluations.web.accounts")),
    path("", include("evaluations.web.recovery")),
    path("", include("evaluations.web.health")),
]
