import django.db.models.deletion
import django.db.models.functions.comparison
import django.db.models.functions.text
import django.utils.timezone
import evaluations.models.studies
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Batch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('visible', models.BooleanField(default=False)),
                ('settled', models.BooleanField(default=False)),
                ('summary', models.JSONField(default=dict)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Copy',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.IntegerField()),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Question',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=100)),
                ('version', models.IntegerField(default=1)),
                ('current', models.BooleanField(default=True)),
                ('position', models.IntegerField()),
                ('definition', models.JSONField()),
            ],
            options={
                'ordering': ['position', 'version'],
            },
        ),
        migrations.CreateModel(
            name='Study',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('slug', models.SlugField(max_length=80, unique=True)),
                ('title', models.CharField(max_length=200)),
                ('state', models.CharField(choices=[('importing', 'Importing'), ('draft', 'Draft'), ('open', 'Open'), ('paused', 'Paused'), ('closed', 'Closed'), ('deleting', 'Deleting')], default='open', max_length=16)),
                ('settings', models.JSONField(default=dict)),
                ('seed', models.BigIntegerField(default=evaluations.models.studies.new_seed)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('revision', models.BigIntegerField(default=0)),
                ('last_position', models.BigIntegerField(default=0)),
                ('task_count', models.IntegerField(default=0)),
                ('seats_left', models.IntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='User',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('username', models.CharField(max_length=150, unique=True, verbose_name='name')),
                ('email', models.EmailField(blank=True, max_length=254)),
                ('is_active', models.BooleanField(default=True)),
                ('runs_site', models.BooleanField(default=False)),
            ],
            options={
                'constraints': [models.UniqueConstraint(django.db.models.functions.text.Lower('username'), name='user_name_in_any_case')],
            },
        ),
        migrations.CreateModel(
            name='Document',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('text', models.TextField()),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.batch')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Case',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('uid', models.UUIDField(default=uuid.uuid4, unique=True)),
                ('key', models.TextField()),
                ('family', models.TextField()),
                ('split', models.TextField(blank=True)),
                ('kind', models.CharField(blank=True, max_length=16)),
                ('exclusion', models.TextField(blank=True)),
                ('metadata', models.JSONField(default=dict)),
                ('prompt', models.TextField(blank=True)),
                ('reference', models.TextField(blank=True)),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.batch')),
                ('document', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.document')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
        ),
        migrations.CreateModel(
            name='ModelRun',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('model', models.TextField()),
                ('run', models.TextField(default='1')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.batch')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
        ),
        migrations.CreateModel(
            name='Output',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tool', models.TextField()),
                ('run', models.TextField(default='1')),
                ('abstained', models.BooleanField(default=False)),
                ('seconds', models.FloatField(null=True)),
                ('cost', models.FloatField(null=True)),
                ('metadata', models.JSONField(default=dict)),
                ('error', models.TextField(blank=True)),
                ('text', models.TextField(blank=True)),
                ('context', models.TextField(blank=True)),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.batch')),
                ('case', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='outputs', to='evaluations.case')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
        ),
        migrations.CreateModel(
            name='Item',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('uid', models.UUIDField(default=uuid.uuid4, unique=True)),
                ('field', models.TextField(blank=True)),
                ('retired', models.BooleanField(default=False)),
                ('status', models.CharField(blank=True, max_length=16)),
                ('label', models.TextField(blank=True)),
                ('origin', models.CharField(blank=True, max_length=8)),
                ('queue', models.CharField(blank=True, max_length=16)),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.batch')),
                ('case', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='items', to='evaluations.case')),
                ('other', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.output')),
                ('output', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.output')),
                ('question', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.question')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
        ),
        migrations.CreateModel(
            name='Reviewer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=150)),
                ('role', models.CharField(blank=True, choices=[('annotator', 'Annotator'), ('lead', 'Lead'), ('admin', 'Admin')], max_length=16)),
                ('active', models.BooleanField(default=True)),
                ('position_cursor', models.BigIntegerField(default=0)),
                ('queued_cursor', models.BigIntegerField(default=0)),
                ('dealt_count', models.IntegerField(default=0)),
                ('locked_count', models.IntegerField(default=0)),
                ('last_locked_at', models.DateTimeField(null=True)),
                ('last_family', models.TextField(blank=True)),
                ('results_seen_at', models.DateTimeField(null=True)),
                ('unblinded_through', models.BigIntegerField(null=True)),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='memberships', to=settings.AUTH_USER_MODEL)),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
        ),
        migrations.CreateModel(
            name='Assignment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('uid', models.UUIDField(default=uuid.uuid4, unique=True)),
                ('state', models.CharField(choices=[('open', 'Open'), ('expired', 'Expired'), ('locked', 'Locked'), ('skipped', 'Skipped'), ('withdrawn', 'Withdrawn')], default='open', max_length=16)),
                ('item_ids', models.JSONField()),
                ('slots', models.JSONField()),
                ('dealt_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('expires_at', models.DateTimeField()),
                ('draft', models.JSONField(default=list)),
                ('draft_number', models.BigIntegerField(default=0)),
                ('seconds', models.FloatField(null=True)),
                ('skip_reason', models.TextField(blank=True)),
                ('ended_at', models.DateTimeField(null=True)),
                ('digest', models.CharField(blank=True, max_length=64)),
                ('awaiting', models.BooleanField(default=False)),
                ('revealed_at', models.DateTimeField(null=True)),
                ('reviewer', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='assignments', to='evaluations.reviewer')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
        ),
        migrations.CreateModel(
            name='Ruling',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('action', models.CharField(choices=[('rule', 'Rule'), ('keep', 'Keep'), ('ask', 'Ask')], default='rule', max_length=8)),
                ('origin', models.CharField(choices=[('human', 'Human'), ('model', 'Model'), ('rule', 'Rule')], default='human', max_length=8)),
                ('label', models.TextField(blank=True)),
                ('spans', models.JSONField(default=list)),
                ('reason', models.TextField(blank=True)),
                ('after_suggestions', models.BooleanField(default=False)),
                ('after_unblinding', models.BooleanField(default=False)),
                ('by_own_reviewer', models.BooleanField(default=False)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('metadata', models.JSONField(default=dict)),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.batch')),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='rulings', to='evaluations.item')),
                ('reviewer', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.reviewer')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='ReferenceSet',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.IntegerField()),
                ('source', models.CharField(max_length=16)),
                ('frozen_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('revision', models.BigIntegerField()),
                ('sha256', models.CharField(max_length=64)),
                ('size', models.BigIntegerField()),
                ('counts', models.JSONField()),
                ('copy', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.copy')),
                ('frozen_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.reviewer')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
        ),
        migrations.AddField(
            model_name='question',
            name='study',
            field=models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study'),
        ),
        migrations.CreateModel(
            name='Prediction',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.TextField(blank=True)),
                ('error', models.TextField(blank=True)),
                ('confidence', models.FloatField(null=True)),
                ('spans', models.JSONField(default=list)),
                ('rationale', models.TextField(blank=True)),
                ('metadata', models.JSONField(default=dict)),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.batch')),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='predictions', to='evaluations.item')),
                ('model_run', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.modelrun')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
        ),
        migrations.CreateModel(
            name='Passage',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('retriever', models.TextField()),
                ('rank', models.IntegerField(null=True)),
                ('start', models.IntegerField()),
                ('end', models.IntegerField()),
                ('metadata', models.JSONField(default=dict)),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.batch')),
                ('case', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='passages', to='evaluations.case')),
                ('question', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.question')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
        ),
        migrations.CreateModel(
            name='FrozenItem',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('status', models.CharField(blank=True, max_length=16)),
                ('label', models.TextField(blank=True)),
                ('origin', models.CharField(blank=True, max_length=8)),
                ('family', models.TextField()),
                ('split', models.TextField(blank=True)),
                ('spans', models.JSONField(default=list)),
                ('reason', models.TextField(blank=True)),
                ('after_suggestions', models.BooleanField(default=False)),
                ('after_unblinding', models.BooleanField(default=False)),
                ('by_own_reviewer', models.BooleanField(default=False)),
                ('copy', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.copy')),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.item')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Exposure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('suggestions', 'Suggestions'), ('answers', 'Answers'), ('results', 'Results'), ('unblinded', 'Unblinded')], max_length=16)),
                ('reason', models.TextField(blank=True)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.batch')),
                ('case', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.case')),
                ('item', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.item')),
                ('reviewer', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.reviewer')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
        ),
        migrations.CreateModel(
            name='Event',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('action', models.CharField(max_length=40)),
                ('detail', models.JSONField(default=dict)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('actor', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.reviewer')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.AddField(
            model_name='copy',
            name='study',
            field=models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study'),
        ),
        migrations.AddField(
            model_name='batch',
            name='study',
            field=models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study'),
        ),
        migrations.CreateModel(
            name='Bar',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('family', models.TextField()),
                ('reviewer', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.reviewer')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
        ),
        migrations.CreateModel(
            name='ArchivePart',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('content', models.BinaryField()),
                ('copy', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.copy')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Answer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('stage', models.CharField(choices=[('blind', 'Blind'), ('revised', 'Revised'), ('reference', 'Reference'), ('search', 'Search'), ('assisted', 'Assisted')], max_length=16)),
                ('origin', models.CharField(choices=[('human', 'Human'), ('model', 'Model'), ('rule', 'Rule')], default='human', max_length=8)),
                ('label', models.TextField()),
                ('suggestion', models.TextField(default='', null=True)),
                ('seconds', models.FloatField(null=True)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('spans', models.JSONField(default=list)),
                ('note', models.TextField(blank=True)),
                ('picked', models.TextField(blank=True)),
                ('metadata', models.JSONField(default=dict)),
                ('assignment', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='answers', to='evaluations.assignment')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.batch')),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='answers', to='evaluations.item')),
                ('reviewer', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.reviewer')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Task',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('family', models.TextField()),
                ('purpose', models.CharField(choices=[('review', 'Review')], default='review', max_length=16)),
                ('item_ids', models.JSONField(default=list)),
                ('slots', models.JSONField(default=list)),
                ('position', models.BigIntegerField()),
                ('queued', models.BigIntegerField(null=True)),
                ('seats', models.IntegerField()),
                ('extra_seats', models.IntegerField(default=0)),
                ('taken', models.IntegerField(default=0)),
                ('closed', models.BooleanField(default=False)),
                ('vacant', models.BooleanField(default=True)),
                ('case', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='tasks', to='evaluations.case')),
                ('document', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.document')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evaluations.study')),
            ],
        ),
        migrations.AddField(
            model_name='assignment',
            name='task',
            field=models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='assignments', to='evaluations.task'),
        ),
        migrations.AddConstraint(
            model_name='reviewer',
            constraint=models.UniqueConstraint(fields=('study', 'name'), name='reviewer_name'),
        ),
        migrations.AddConstraint(
            model_name='reviewer',
            constraint=models.UniqueConstraint(fields=('study', 'user'), name='one_membership'),
        ),
        migrations.AddConstraint(
            model_name='referenceset',
            constraint=models.UniqueConstraint(fields=('study', 'number'), name='reference_number'),
        ),
        migrations.AddConstraint(
            model_name='question',
            constraint=models.UniqueConstraint(fields=('study', 'key', 'version'), name='question_version'),
        ),
        migrations.AddConstraint(
            model_name='question',
            constraint=models.UniqueConstraint(condition=models.Q(('current', True)), fields=('study', 'key'), name='one_current_question'),
        ),
        migrations.AddConstraint(
            model_name='prediction',
            constraint=models.UniqueConstraint(fields=('item', 'model_run'), name='one_prediction'),
        ),
        migrations.AddConstraint(
            model_name='passage',
            constraint=models.UniqueConstraint(fields=('case', 'question', 'retriever', 'start', 'end'), name='one_passage'),
        ),
        migrations.AddConstraint(
            model_name='output',
            constraint=models.UniqueConstraint(fields=('case', 'tool', 'run'), name='output_run'),
        ),
        migrations.AddConstraint(
            model_name='modelrun',
            constraint=models.UniqueConstraint(fields=('study', 'model', 'run'), name='model_run'),
        ),
        migrations.AddIndex(
            model_name='item',
            index=models.Index(fields=['study', 'queue', 'case', 'question', 'uid'], name='item_queue'),
        ),
        migrations.AddConstraint(
            model_name='item',
            constraint=models.UniqueConstraint(models.F('case'), models.F('question'), django.db.models.functions.comparison.Coalesce('output', 0, output_field=models.BigIntegerField()), django.db.models.functions.comparison.Coalesce('other', 0, output_field=models.BigIntegerField()), models.F('field'), condition=models.Q(('retired', False)), name='one_item'),
        ),
        migrations.AddIndex(
            model_name='exposure',
            index=models.Index(fields=['study', 'kind'], name='exposure_kind'),
        ),
        migrations.AddIndex(
            model_name='case',
            index=models.Index(fields=['study', 'family'], name='case_family'),
        ),
        migrations.AddIndex(
            model_name='case',
            index=models.Index(fields=['study', 'id'], name='case_age'),
        ),
        migrations.AddConstraint(
            model_name='case',
            constraint=models.UniqueConstraint(fields=('study', 'key'), name='case_key'),
        ),
        migrations.AddConstraint(
            model_name='batch',
            constraint=models.UniqueConstraint(condition=models.Q(('visible', False)), fields=('study',), name='one_import_at_a_time'),
        ),
        migrations.AddConstraint(
            model_name='bar',
            constraint=models.UniqueConstraint(fields=('reviewer', 'family'), name='one_bar'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(condition=models.Q(('vacant', True)), fields=['study', 'position'], name='task_position'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(condition=models.Q(('vacant', True)), fields=['study', 'queued'], name='task_queued'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(condition=models.Q(('vacant', True)), fields=['study', 'family', 'position'], name='task_family'),
        ),
        migrations.AddIndex(
            model_name='assignment',
            index=models.Index(fields=['study', 'state', 'expires_at'], name='assignment_lease'),
        ),
        migrations.AddIndex(
            model_name='assignment',
            index=models.Index(fields=['reviewer', 'state', 'ended_at'], name='assignment_own'),
        ),
        migrations.AddIndex(
            model_name='assignment',
            index=models.Index(condition=models.Q(('awaiting', True)), fields=['reviewer', 'ended_at'], name='assignment_awaiting'),
        ),
        migrations.AddConstraint(
            model_name='assignment',
            constraint=models.UniqueConstraint(fields=('task', 'reviewer'), name='one_seat_each'),
        ),
        migrations.AddConstraint(
            model_name='assignment',
            constraint=models.UniqueConstraint(condition=models.Q(('state', 'open')), fields=('reviewer',), name='one_open_assignment'),
        ),
    ]
